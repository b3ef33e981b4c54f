"""What people touch. Each command is one of these functions.

They are imported on first use, so that a command loads only what it needs.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..replay import open_log as open_log
    from ..replay.auditing import audit as audit
    from ..replay.comparing import diff as diff
    from ..replay.exporting import export as export
    from .describing import list_plugins as list_plugins
    from .effects import effect as effect
    from .explorer import view as view
    from .forking import fork as fork
    from .measuring import measure as measure
    from .playing import RunsFailed as RunsFailed
    from .plots.plotting import plot as plot
    from .plugin_checking import check_plugin as check_plugin
    from .predicting import predict as predict
    from .reproduction.reproducing import reproduce as reproduce
    from .resuming import resume as resume
    from .running import run as run
    from .scaffolding import new_plugin as new_plugin
    from .verifying import verify as verify

_HOMES = {
    "open_log": "..replay",
    "audit": "..replay.auditing",
    "diff": "..replay.comparing",
    "export": "..replay.exporting",
    "verify": ".verifying",
    "resume": ".resuming",
    "fork": ".forking",
    "measure": ".measuring",
    "plot": ".plots.plotting",
    "effect": ".effects",
    "reproduce": ".reproduction.reproducing",
    "view": ".explorer",
    "list_plugins": ".describing",
    "new_plugin": ".scaffolding",
    "check_plugin": ".plugin_checking",
    "predict": ".predicting",
    "run": ".running",
    "RunsFailed": ".playing",
}
__all__ = sorted(_HOMES)  # pyright: ignore[reportUnsupportedDunderAll]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name], __name__), name)


def __dir__() -> list[str]:
    return __all__
