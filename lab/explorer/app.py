"""The explorer's addresses. Each only reads."""

import math
from pathlib import Path
from typing import Any

from flask import Flask, Response, abort, request, send_file
from flask.json.provider import DefaultJSONProvider

from ...kernel import BadInput, WhorfError
from ...replay import Log
from . import listing, moments, stories
from .pictures import Gallery
from .reading import Reader

# Stated, since some systems' own tables call a script plain text, which no browser will run.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_FILES = {path.name: path for path in Path(__file__).parent.iterdir() if path.suffix in _TYPES}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob: data:;"
    " base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class _Json(DefaultJSONProvider):
    sort_keys = False

    def dumps(self, obj: Any, **options: Any) -> str:
        return super().dumps(_portable(obj), **options)


def _portable(value: Any) -> Any:
    """JSON has no infinity, and JavaScript would round a long integer."""
    if isinstance(value, dict):
        return {key: _portable(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_portable(each) for each in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return str(value) if isinstance(value, int) and abs(value) > 2**53 else value


def _number(name: str) -> int | None:
    text = request.args.get(name)
    try:
        return int(text) if text else None
    except ValueError:
        raise BadInput(f'{name} must be a whole number, not "{text}".') from None


def make_app(log: Log, gallery: Gallery) -> Flask:
    app, reader = Flask(__name__, static_folder=None), Reader(log)
    # Or any site could point its own name at this machine, and read the log.
    app.config["TRUSTED_HOSTS"] = ["127.0.0.1", "localhost"]
    app.json = _Json(app)

    @app.get("/")
    @app.get("/<name>")
    def file(name: str = "index.html") -> Response:
        path = _FILES.get(name) or abort(404)
        return send_file(path, _TYPES[path.suffix])

    @app.get("/api/log")
    def log_() -> dict[str, Any]:
        return listing.outline(reader.log) | reader.version

    @app.get("/api/runs")
    def runs() -> dict[str, Any]:
        return listing.runs(reader.log, request.args.get("where", ""), _number("page") or 1)

    @app.get("/api/curves")
    def curves() -> dict[str, Any]:
        chosen = reader.log.only(request.args.getlist("runs", int))
        return listing.curves(chosen, request.args["measure"])

    @app.get("/api/run")
    def run() -> dict[str, Any]:
        return listing.run(reader.run(_number("run")))

    @app.get("/api/moment")
    def moment() -> dict[str, Any]:
        state = reader.state(_number("run"), _number("step"))
        found = moments.moment(state, _number("agent"), _number("page"))
        return found | {"pictures": gallery.showing(state)}

    @app.get("/api/picture")
    def picture() -> Response:
        state = reader.state(_number("run"), _number("step"))
        drawn = gallery.draw(request.args["name"], state, _number("agent"))
        return Response(drawn, mimetype="image/png")

    @app.get("/api/history")
    def history() -> dict[str, Any]:
        run, routine = reader.run(_number("run")), bool(_number("routine"))
        return stories.history(run, _number("agent") or 0, run.step(_number("step")), routine)

    @app.get("/api/word")
    def word() -> dict[str, Any]:
        return stories.word(reader.run(_number("run")), request.args["word"])

    @app.errorhandler(WhorfError)
    def explain(error: WhorfError) -> tuple[dict[str, str], int]:
        return {"error": str(error)}, 400

    @app.after_request
    def guard(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    return app
