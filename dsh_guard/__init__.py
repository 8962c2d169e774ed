"""dsh-guard keeps a DeepSeek Harness turn going until the user has a whole answer."""

__version__ = "0.2.0"
