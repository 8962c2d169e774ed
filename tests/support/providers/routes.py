"""The ways to a provider that are tested: DSH's settings for each, and the rules that hold there."""

from dataclasses import dataclass, replace

from tests.support.providers import rules


@dataclass(frozen=True)
class Route:
    name: str
    provider: str
    model: str
    rules: tuple = ()
    settings: dict | None = None  # for DSH's second adapter, with the baseURL as a path on the scripted server

    @property
    def id(self):
        """As `retry.fallback` names it."""
        return f"{self.provider}/{self.model}"

    def twin(self, name):
        """Another provider just like this custom one, for faults that the guard holds against a whole route."""
        assert "api" in (self.settings or {}), "DSH's catalogue knows a listed provider by one name only"
        return replace(self, name=name, provider=name)


def _listed(name, provider, model, path, *holds):
    """A model from DSH's own catalogue."""
    return Route(name, provider, model, holds, {"baseURL": path, "reasoning": "high"})


def _custom(name, api, model, path, *holds, **settings):
    """A thinking model that the user has described by hand."""
    efforts = {"low": "low", "high": "high"}
    models = [{"id": model, "contextWindow": 200_000, "maxTokens": 32_000, "reasoningEfforts": efforts}]
    return Route(
        name, name, model, holds, {"api": api, "baseURL": path, "reasoning": "high", "models": models} | settings
    )


def _plain(name, window, cap):
    models = [{"id": "mock", "contextWindow": window, "maxTokens": cap}]
    return Route(name, name, "mock", (), {"api": "openai-completions", "baseURL": "/v1", "models": models})


ROUTES = {
    route.name: route
    for route in (
        Route("ds", "deepseek-official", "deepseek-v4-flash", (rules.call_has_thinking,)),
        _custom("ds-responses", "openai-responses", "deepseek-flash", "/v1", rules.output_follows_call),
        _listed("responses", "openai", "gpt-5.5", "/v1", rules.reasoning_has_follower, rules.item_has_reasoning),
        _listed("claude", "anthropic", "claude-sonnet-4-6", "", rules.thinking_is_one_reply),
        _custom(
            "relay51", "anthropic-messages", "claude-fable-5-1", "",
            rules.thinking_is_one_reply, rules.thinking_keeps_prefix, compat={"forceAdaptiveThinking": True},
        ),
        _listed("kimi", "moonshotai", "kimi-k2.6", "/v1", rules.call_has_reasoning_content),
        _listed("gemini", "google", "gemini-3.8-flash", "/v1beta", rules.call_is_signed),
        _plain("wide", 262_144, 8192),
        _plain("narrow", 32_768, 4096),
    )
}  # fmt: skip
STRICT = tuple(name for name, route in ROUTES.items() if route.rules)


def providers_row(routes, url):
    """The patch row that adds these routes. Each is served under its name; DeepSeek's own is at the root."""
    providers = {
        route.provider: route.settings
        | {"baseURL": f"{url}/{route.name}{route.settings['baseURL']}", "apiKeyEnv": "DEEPSEEK_API_KEY"}
        for route in routes
        if route.settings
    }
    return {"id": "llm-pi-ai", "config": {"providers": providers}}
