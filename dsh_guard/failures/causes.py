"""The built-in causes, the specific before the general. This table is the only place that knows a cause's wording.

Patterns match whole words, or their plurals, in the message as `reading.py` prepares it: lower case, with `_`, `-`,
backticks and CamelCase read as spaces. They name what went wrong rather than any provider's sentence.

`says` is wording that can mean nothing else. `suggests` is wording that a passing fault could also contain, and never
stops a request by itself. `statuses` limits the wording to those HTTP statuses (0: none, as inside a stream), and
`codes` claims the host's own error codes.
"""

from msgspec import Struct

from dsh_guard.language import Text
from dsh_guard.settings.schema import Action


class Cause(Struct, frozen=True):
    name: str
    action: Action
    label: Text
    hint: Text
    says: tuple[str, ...] = ()
    suggests: tuple[str, ...] = ()
    statuses: frozenset[int] = frozenset()
    codes: tuple[str, ...] = ()


# The host answers these by compacting the conversation or by dropping old images.
HOST_SHRINKS = ("CONTEXT_WINDOW_EXCEEDED", "IMAGE_OFFLOAD_REQUIRED")

_TOP_UP = Text(
    "Top up the account or check its billing, then send a message to go on.", "请充值或检查账单，然后发送消息继续。"
)
_PASSES = Text("It should work again later.", "稍后应可恢复。")
_ANOTHER_MODEL = Text("Wait for the reset, or switch to another model.", "请等待重置，或换用其他模型。")
_MONEY = r"(?:balance|credits?|funds)"
_LONG_PERIOD = r"(?:hour|day|week|month)"
_PERIODIC = r"(?:daily|weekly|monthly|hourly|today(?! at))"
_SPENT = r"(?:exceed(?:s|ed)?|reached|hit|used|exhausted|out of)"
_ENDED_WITH = r"(?:reason|stopped with|response incomplete):? "  # how the adapters name a finish reason
_TRY_AGAIN = r"(?:try again|retry) (?:later|shortly|in|after)"

# With any of these, even plain wording may be about a passing fault, or about a relay's account and not the user's.
MAY_PASS = (
    r"temporar(?:y|ily)", r"transient", _TRY_AGAIN, r"timed? ?out", r"overloaded", r"upstream", r"channel",
    r"(?:failed|unable) to (?:check|verify|validate|fetch|query)",
    r"rate limit(?:ed)?(?! error)", r"too many requests", r"frequency", r"频率", r"限流",
    r"稍后", r"暂时", r"超时", r"繁忙", r"上游", r"渠道",
)  # fmt: skip

CAUSES = (
    Cause(
        "context-overflow", "stop", Text("Context too long", "上下文过长"),
        Text("Compact the conversation or start a new one.", "请压缩对话或新建对话。"),
        says=(
            r"maximum (?:context|prompt) (?:length|window|size)", r"context (?:length|window) exceeded",
            r"(?:exceed(?:s|ed)?|(?:longer|greater|larger) than) (?:[\w']+ ){0,4}context (?:length|window|size|limit)",
            r"(?:prompt|input)s? (?:is |was |are )?too long", r"range of input length", r"exceeded model token limit",
            r"上下文.{0,8}(?:超[出过限长]|过长)", r"(?:输入|prompt|提示词).{0,8}(?:超长|过长|长度超)",
        ),
        suggests=(
            r"context (?:length|window|size|limit)", r"maximum context",
            r"(?:prompt|input|message)s? (?:is |was |are )?too (?:long|large)",
            r"(?:input|prompt) (?:token count|tokens?|length).{0,40}exceed\w*",
            r"exceeds? .{0,30}max\w* (?:message |input |prompt |model )?(?:tokens|len|length)",
            r"input token limit", r"(?:tokens|characters) too long", r"too many (?:input|total text)",
            r"超[出过].{0,8}(?:上下文|最大长度)", r"长度.{0,3}超[出过限]",
        ),
        codes=HOST_SHRINKS,
    ),
    Cause(
        "content-filter", "stop", Text("Refused, or blocked by a content filter", "被拒绝或被内容审核拦截"),
        Text("Rephrase the request, or start a new conversation.", "请修改措辞，或新建对话。"),
        says=(
            rf"{_ENDED_WITH}(?:image )?(?:safety|refusal|recitation|blocklist|spii|language|sensitive|model armor"
            r"|jailbreak|guardrail intervened|content filter(?:ed)?)",
            r"model refused to", r"prohibited content", r"content exists risk", r"considered high risk",
            r"(?:content|(?<!fair )usage|management|filtering|safety) polic(?:y|ies)(?! (?:service|check|server))",
            r"(?:blocked|flagged|filtered|rejected) (?:\w+ ){0,4}(?:content filter\w*|moderation|safety|guardrail)",
            r"(?:inappropriate|unsafe|sensitive) (?:content|words? detected)", r"contains? sensitive",
            r"(?:input|output) (?:new )?sensitive",
            r"(?:包含|含有|涉及|存在|触发|检测到).{0,10}(?:敏感|违规|不安全|不合规)", r"审核(?:不|未)通过",
        ),
        suggests=(
            r"content filter(?:ed|ing)?", r"(?<!case )sensitive", r"inappropriate", r"data ?inspection", r"moderation",
            r"flagged", r"high risk", r"guardrail", r"safety (?:system|filter|reason|check)",
            r"敏感", r"违规", r"不安全", r"审核", r"不合规",
        ),
    ),
    Cause(
        "repeated-calls", "stop", Text("Refused for repeated tool calls", "因工具调用重复而被拒绝"),
        Text("The provider found the same call many times in the history. Compact the conversation or start a new one.",
             "服务商在历史记录中发现同一调用多次重复。请压缩对话或新建对话。"),
        says=(r"(?:repetitive|repeated) tool calls? detected",),
    ),
    Cause(
        "request-too-large", "stop", Text("Request too large", "请求过大"),
        Text("One request exceeds the limit. Compact the conversation or raise the limit.",
             "单次请求已超过上限。请压缩对话或提高限额。"),
        says=(r"(?:request|payload|entity|request body) (?:is |size )?too large", r"请求体?过大"),
    ),
    Cause(
        "not-in-plan", "stop", Text("Not part of your plan", "套餐不包含"),
        Text("Choose another model, or change the plan.", "请换用其他模型，或调整套餐。"),
        says=(
            r'metrics?:? [^,]{1,120}, limit: 0(?!\.?\d)', r'quota limit value"?: ?"?0(?!\.?\d)',
            r"extra usage is required", r"from your extra usage",
            r"(?:plan|tier|subscription) does(?: not|n't) (?:yet )?(?:include|cover|support)",
            r"not (?:yet )?(?:included|covered) (?:in|by) (?:\w+ ){0,3}(?:plan|tier|subscription)",
            r"(?:plan|subscription|package|trial) (?:has |is )?expired",
            r"free tier of the model has been exhausted", r"(?:套餐|订阅|会员).{0,4}(?:已到期|已过期|未开放)",
        ),
        suggests=(
            r"[a-z]{0,5}(?:not|n't) (?:yet )?(?:include|cover|support).{0,40} (?:plan|tier|subscription)",
            r"(?:plan|tier|subscription) does(?: not|n't)", r"requires? an? (?:\w+ )?(?:subscription|paid|plan)",
            r"only available (?:to|for|on|with)", r"(?:plan|subscription|trial|period) (?:has |is )?(?:expired|ended)",
            r"free tier has been exhausted", r"(?:套餐|订阅|会员).{0,12}(?:到期|过期|未开放|不支持|失效)",
        ),
    ),
    Cause(
        "concurrency", "retry", Text("Too many requests at once", "并发过高"), _PASSES,
        says=(r"concurren\w+", r"in flight", r"parallel requests", r"并发"),
    ),
    Cause(
        "quota-reset", "wait", Text("Usage limit reached", "已达用量上限"), _ANOTHER_MODEL,
        # A promise that access comes back outranks any talk of money around it.
        says=(
            r"regain access", r"replenished",
            r"(?:limit|quota|usage|credits?|allowance)s? (?:will )?(?:be )?(?:resets? (?:at|on)|refresh\w*|renew\w*)",
            r"(?:额度|限额|配额).{0,30}(?:重置|恢复|刷新)",
        ),
    ),
    Cause(
        "account-blocked", "stop", Text("Account blocked or unpaid", "账户欠费或被停用"), _TOP_UP,
        says=(
            r"billing (?:(?:is )?not active|hard limit|to be enabled)", r"arrear(?:age)?", r"good standing",
            r"overdue (?:balance|payment)", r"account (?:is )?overdue", r"used all available credits",
            r"(?:your|this) (?:account|organization|api key) (?:\S+ ){0,3}(?:is|was|has been) "
            r"(?:suspended|deactivated|disabled|banned|not active)",
            r"account (?:deactivated|suspended)", r"model service has been paused",
            r"(?:insufficient balance|余额不足).{0,50}(?:recharge|充值)",
            r"欠费", r"(?:账[户号]|用户)已?被?(?:封禁|冻结|禁用|停用)",
        ),
        suggests=(
            r"billing is not", r"overdue", r"suspicious activity", r"recharge",
            r"top ?up.{0,30}(?:account|balance|to continue)",
            r"(?:account|organization|key|user|project|team)s? (?:[^:;]{0,60} )?"
            r"(?:suspended|deactivated|disabled|banned|paused|locked|terminated|not active)",
            r"(?:spend(?:ing)?|budget) (?:limit|cap)", r"budget (?:has been )?exceeded", r"exceeded.{0,20}budget",
            r"充值", r"封禁", r"冻结", r"禁用", r"停用", r"锁定",
        ),
    ),
    Cause(
        "quota-window", "wait", Text("Usage limit reached", "已达用量上限"), _ANOTHER_MODEL,
        # A period counts where it is said to be used up, and not in advice such as "set a higher monthly limit".
        says=(
            rf"(?:per|/) ?{_LONG_PERIOD}", r"rpd|tpd|rph|tph",
            rf"(?:{_SPENT}|limit|quota).{{0,40}}{_PERIODIC}", rf"{_PERIODIC}.{{0,40}}{_SPENT}",
            rf"(?<!higher ){_PERIODIC} (?:\w+ ){{0,2}}(?:limit|quota|cap|allowance)",
            rf"\d ?(?:h|{_LONG_PERIOD})s? (?:\w+ ){{0,2}}(?:limit|quota|window|cap)",
            rf"{_LONG_PERIOD} (?:allocated |usage |rate )?(?:limit|quota)", r"(?<!not your )usage (?:limit|quota|cap)",
            r"(?:session|plan) limit", r"billing (?:cycle|period)", r"(?:hit|reached) your limit",
            r"tomorrow", r"by ?day", r"per 86400",
            r"(?:今日|当日|每日|单日|每天|今天|本周|每周|本月|每月|小时|[日周月]度?调用|[日周月]配额).{0,20}(?:限|额|用完|用尽|耗尽)",
            r"使用上限", r"明[天日]", r"后重置",
        ),
    ),
    Cause(
        "openai-no-credit", "stop", Text("Out of credit", "余额不足"), _TOP_UP,
        # Others borrow OpenAI's sentence for their rate limits; only with OpenAI's own link does it mean money.
        says=(r"exceeded your current quota.{0,200}open ?ai\.com",),
    ),
    Cause(
        "rate-limit", "retry", Text("Rate limit", "请求受限"), _PASSES,
        says=(
            r"rate ?limit\w*", r"too many (?:\w+ )?(?:requests|tokens|connections)", r"throttl\w+",
            r"tpm|rpm|qps|qpm|rps", r"per ?(?:min|minute|sec|second)", r"request (?:limit|rate)", r"token limit",
            r"slow down", r"too (?:frequent(?:ly)?|quickly|fast)", r"resource (?:has been )?exhausted",
            r"quota will reset", r"限流", r"频率", r"频繁", r"速率", r"请求数限制", r"流控", r"每分钟",
        ),
    ),
    Cause(
        "quota-or-rate-limit", "probe", Text("Quota or rate limit", "配额不足或请求受限"),
        Text("Relays word rate limits this way too. If it persists, check the balance.",
             "中转服务也会这样描述限流。若持续出现，请检查余额。"),
        says=(rf"insufficient (?:\w+ )?{_MONEY}", r"quota", r"余额不足", r"额度", r"配额"),
        statuses=frozenset({429}),
    ),
    Cause(
        "no-credit", "stop", Text("Out of credit", "余额不足"), _TOP_UP,
        says=(
            rf"(?:insufficient|not enough|out of|requires more) (?:account )?{_MONEY}",
            rf"{_MONEY} (?:is |are )?(?:too low|insufficient|not enough|depleted)", r"余额不足",
        ),
        suggests=(
            rf"(?:insufficient|not enough|out of|no|more|purchase|add|buy) (?:\w+ )?(?:{_MONEY}|quota)",
            rf"(?:{_MONEY}|quota) (?:\w+ ){{0,3}}(?:too low|insufficient|not enough|exhausted|depleted|used up)",
            rf"(?:used all|depleted|exhausted|exceeded) (?:\w+ ){{0,3}}(?:{_MONEY}|current quota)",
            r"payment (?:required|method)", r"(?:余额|额度|配额|资源包).{0,6}(?:不足|用尽|用完|耗尽)",
            r"扣费.{0,4}失败",
        ),
    ),
    Cause(
        "no-route", "probe", Text("No route to the model", "暂无可用渠道"),
        Text("The relay has no working channel. If it persists, check the model's name.",
             "中转服务没有可用渠道。若持续出现，请检查模型名称。"),
        says=(
            r"no (?:\w+ )?(?:available|healthy) (?:channel|account|provider|deployment)",
            r"no (?:channel|account|provider|deployment|auth)s? available", r"无可用.{0,3}(?:渠道|账号)", r"可用渠道",
        ),
    ),
    Cause(
        "bad-key", "stop", Text("Key refused", "密钥无效"),
        Text("Check the API key in DSH's model settings.", "请在 DSH 的模型设置中检查 API 密钥。"),
        says=(
            r"(?:invalid|incorrect|missing|wrong) (?:x )?api ?key", r"no api key (?:for|provided)",
            r"api ?key (?:is )?(?:invalid|not valid|expired)",
            r"(?:令牌|密钥|api ?key) ?已?(?:无效|过期)", r"无效的?(?:令牌|密钥)",
        ),
        suggests=(
            r"(?:invalid|incorrect|missing|wrong|expired|no|bad) (?:api ?key|access token|bearer|credential"
            r"|authentication)",
            r"(?:api ?key|(?<!unexpected )token|credentials?) .{0,40}(?:invalid|not valid|expired|revoked|leaked)",
            r"api ?key:.{0,40}invalid", r"authentication (?:fail\w*|error)", r"no ?auth ?error", r"unauthori[sz]ed",
            r"(?:令牌|密钥|api ?key|token).{0,8}(?:无效|过期|错误|非法)", r"(?:鉴权|认证|身份验证)失败",
        ),
        codes=("INVALID_CREDENTIAL", "MISSING_CREDENTIAL", "ACCOUNT_SIGN_IN_REQUIRED", "ACCOUNT_TOKEN_INVALID"),
    ),
    Cause(
        "no-access", "stop", Text("Access denied", "无权访问"),
        Text("This key or region may not use the model.", "当前密钥或地区无法使用该模型。"),
        says=(r"(?:country|territory|location) (?:is )?not supported",),
        suggests=(
            r"permission denied", r"[a-z]{0,5}(?:not|n't) have (?:access|permission)", r"not (?:authorized|allowed) to",
            r"(?:country|region|location).{0,30}(?:not |un)(?:supported|available)", r"must be verified",
            r"unavailable for (?:this |your )?account", r"无权", r"没有权限", r"未开通",
        ),
        statuses=frozenset({0, *range(400, 500)}),  # under a 5xx it is the server that lacks a permission
    ),
    Cause(
        "model-not-found", "stop", Text("Unknown model", "模型不存在"),
        Text("Check the model's name and the base URL.", "请检查模型名称和接口地址。"),
        # A server that is starting, or one replica of many, also fails to find a model.
        says=(r"not a valid model", r"model \S+ has been (?:decommissioned|retired)", r"try pulling it first"),
        suggests=(
            r"model.{0,80}(?:not (?:be )?found|not exist|decommissioned|deprecated|retired|no longer)",
            r"(?:unknown|invalid|no such) model", r"no endpoints found", r"模型.{0,30}(?:不存在|下线)",
        ),
        codes=("UNKNOWN_MODEL", "NO_ADAPTER"),
    ),
    Cause(
        "cannot-load", "stop", Text("The model cannot be loaded", "模型无法加载"),
        Text("Free some memory, or choose a smaller model or context.", "请释放内存，或选用更小的模型或上下文。"),
        says=(r"model requires more (?:\w+ )?memory", r"unknown (?:model architecture|renderer)"),
        suggests=(
            r"(?:failed to|unable to|error) load(?:ing)? (?:the )?model", r"unable to allocate", r"ggml assert",
            r"cuda ?malloc failed", r"insufficient system resources", r"显存不足",
        ),
    ),
    Cause(
        "bad-generation", "probe", Text("The model's output was malformed", "模型输出格式有误"),
        Text("Another attempt often succeeds. If not, try a stronger model.",
             "重试通常可以成功，否则请换用更强的模型。"),
        says=(
            r"failed to call a function", r"tool use failed", r"failed generation",
            r"malformed (?:function call|tool use|model output)", r"unfinished tool call",
            rf"{_ENDED_WITH}(?:unexpected|too many) tool call",
            r"(?:error parsing|failed to parse) (?:tool call|input|output)",
            r"tool (?:input|call|arguments).{0,20}(?:invalid|not valid|json)",
        ),
    ),
    Cause(
        "bad-request", "stop", Text("Request refused", "请求无效"),
        Text("The provider does not accept this request. Check the model's settings.",
             "服务商不接受该请求。请检查模型设置。"),
        says=(
            r"(?:unsupported|unknown|unrecognized) (?:request )?param(?:eter)?", r"jinja (?:exception|template)",
            r"(?:requires|use) jinja", r"at row \d+, column \d+", r"roles must alternate",
            r"does(?: not|n't) support (?:tool|image|vision|thinking|function calling)",
            r"image input is not supported",
        ),
        suggests=(
            r"unsupported(?! stop reason)", r"[a-z]{0,5}(?:not|n.t) support(?:ed)?", r"jinja", r"chat template",
            r"(?:invalid|unknown|unrecognized|missing|illegal) (?:\w+ )?"
            r"(?:param(?:eter)?|argument|field|value|schema|signature|role|type)",
            r"must (?:be|use|alternate|have|contain)", r"field (?:\w+ )?(?:is )?required", r"not (?:set|configured)",
            r"未配置", r"bad request error", r"not implemented",
            r"参数.{0,6}(?:错误|有误|非法|无效|不合法)", r"不支持",
        ),
        codes=("UNSUPPORTED_CONTENT", "UNSUPPORTED_OPTION", "UNSUPPORTED_REASONING_EFFORT", "INVALID_CONFIG"),
    ),
    Cause(
        "certificate", "stop", Text("Certificate refused", "证书无效"),
        Text("Check the base URL and any proxy in between.", "请检查接口地址和中间的代理。"),
        says=(
            r"self signed certificate", r"certificate (?:has expired|verify failed)",
            r"unable to (?:verify the first|get local issuer) certificate",
        ),
        statuses=frozenset({0}),  # with a status, it is somebody else's connection
    ),
    Cause(
        "overloaded", "retry", Text("Provider overloaded", "服务繁忙"), _PASSES,
        says=(
            r"overload(?:ed)?", r"busy", r"capacity", r"high (?:demand|load|traffic)", r"heavy load", r"saturated",
            r"insufficient system resource", r"queued?", r"degraded",
            r"(?:is|currently|still) (?:loading|starting|warming)", r"(?<!error )loading model", r"not ready",
            r"maintenance", r"繁忙", r"饱和", r"负载", r"拥挤", r"过载", r"访问量过大", r"排队",
        ),
    ),
    Cause(
        "timeout", "retry", Text("Timed out", "请求超时"), _PASSES,
        says=(r"e?timed? ?out", r"deadline", r"took too long", r"stalled", r"超时"),
        codes=("TIMEOUT",),
    ),
    Cause(
        "broken-stream", "retry", Text("The stream broke off", "数据流中断"), _PASSES,
        says=(
            r"stream (?:\w+ )?(?:ended|closed|error|disconnected|interrupted)", r"^terminated", r"premature(?:ly)?",
            r"ended without", r"not get a response", r"eof", r"incomplete json segment",
        ),
        codes=("STREAM_CLOSED",),
    ),
    Cause(
        "connection", "retry", Text("Connection failed", "连接失败"),
        Text("Check the network, and that the base URL is right and its server is running.",
             "请检查网络，并确认接口地址正确、服务已启动。"),
        says=(
            r"connection (?:\w+ )?(?:error|reset|refused|closed|lost|failed|terminated)",
            r"network (?:error|connection)", r"e(?:conn\w+|notfound|ai again|pipe|hostunreach|netunreach)",
            r"fetch failed", r"socket", r"网络.{0,3}(?:错误|异常)", r"连接.{0,3}(?:失败|中断|断开|重置)",
        ),
        codes=("TRANSPORT",),
    ),
    Cause(
        "passing-fault", "probe", Text("The provider may be in trouble", "服务商可能出现故障"),
        Text("The status says the request is at fault, the wording says it is not.",
             "状态码表示请求有误，但错误信息表示是临时故障。"),
        says=(
            r"upstream", r"temporar(?:y|ily)", r"transient", r"at this time", _TRY_AGAIN, r"went wrong",
            r"(?:internal|server|service|unexpected) error", r"(?:service|model) (?:is )?unavailable",
            r'please (?:try again|retry)(?=[.!"]|$)',
            r"上游", r"稍后", r"暂时", r"请重试", r"内部错误", r"(?:系统|服务).{0,3}(?:错误|异常)",
        ),
        statuses=frozenset(range(400, 429)),
    ),
    Cause(
        "server-error", "retry", Text("Provider error", "服务端错误"), _PASSES,
        # Servers wrap every kind of failure in these words, so any other cause outranks them.
        suggests=(
            r"(?:internal|server|service|upstream|api) (?:\w+ )?error", r"unavailable", r"bad gateway",
            r"try (?:\w+ ){0,2}again", r"unexpected error", r"(?:please|can) retry", rf"{_ENDED_WITH}error",
            r"went wrong", r"内部错误", r"(?:系统|服务).{0,3}(?:错误|异常)", r"稍后", r"重试",
        ),
        statuses=frozenset({0, *range(500, 600)}),
        codes=("EMPTY_RESPONSE",),
    ),
)  # fmt: skip

BY_NAME = {cause.name: cause for cause in CAUSES}

# What a status means when the wording says nothing.
BY_STATUS = {
    401: "bad-key", 402: "no-credit", 403: "no-access", 404: "model-not-found", 408: "timeout",
    409: "passing-fault", 413: "request-too-large", 424: "passing-fault", 425: "overloaded", 429: "rate-limit",
    498: "overloaded", 499: "connection", 501: "bad-request", 505: "bad-request",
}  # fmt: skip

UNKNOWN = Cause(
    "unknown", "probe", Text("Unrecognised failure", "未识别的故障"),
    Text("Add a retry rule to say how it should be handled.", "可以添加重试规则来指定处理方式。"),
)  # fmt: skip
