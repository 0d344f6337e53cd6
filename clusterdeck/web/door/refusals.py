"""Saying no: in JSON to the page's script, and as a small page to a person."""

from flask import Response, jsonify, render_template_string, request

# A stranger is sent no other file, so the page carries its own style.
_PAGE = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>{{ title }} · clusterdeck</title><link rel="icon" href="data:,">
<style>
:root { color-scheme: light dark; font: 17px/1.5 system-ui, sans-serif; }
body { margin: 0; padding: 16vh 20px 0; background: light-dark(#f3f5f7, #16181b); }
main {
  max-width: 28em; margin: auto; padding: 12px 28px; border-radius: 10px;
  border: 1px solid light-dark(#dde2e7, #363b41); background: light-dark(#fff, #212428);
}
h1 { font-size: 1.3em; }
form { display: flex; flex-wrap: wrap; gap: 6px 8px; margin-bottom: 20px; }
label { width: 100%; font-weight: 600; }
input, button { padding: 7px 12px; border: 1px solid #868e96; border-radius: 6px; font: inherit; }
input { flex: 1; min-width: 0; font-family: ui-monospace, monospace; }
button { border: 0; background: #1864ab; color: #fff; cursor: pointer; }
</style>
</head>
<body>
<main>
<h1>{{ title }}</h1>
<p>{{ message }}</p>
{% if kept is not none %}
<form>
{% for name, value in kept %}<input type="hidden" name="{{ name }}" value="{{ value }}">{% endfor %}
<label for="token">Token</label>
<input id="token" name="token" required autofocus autocomplete="off" autocapitalize="none"
 spellcheck="false">
<button>Join</button>
</form>
{% endif %}
</main>
</body>
</html>"""

# The URL parameters that let someone in.
KEY_PARAMETERS = "token", "owner"


class RefusedError(Exception):
    def __init__(self, status: int, message: str, retry_seconds: int | None = None) -> None:
        super().__init__(message)
        self.status, self.retry_seconds = status, retry_seconds


def is_page(path: str) -> bool:
    """Whether a person opens this path, rather than a script."""
    return not path.startswith(("/api/", "/assets/", "/_", "/healthz"))


def view_parameters() -> list[tuple[str, str]]:
    return [pair for pair in request.args.items(multi=True) if pair[0] not in KEY_PARAMETERS]


def answer(refusal: RefusedError) -> Response:
    if request.headers.get("Accept", "").startswith("text/html") or is_page(request.path):
        asks_token = refusal.status == 401
        page = render_template_string(
            _PAGE,
            title="Join this clusterdeck" if asks_token else "This page was not opened",
            message=str(refusal),
            kept=view_parameters() if asks_token else None,
        )
        response = Response(page)
    else:
        response = jsonify(error=str(refusal))
    response.status_code = refusal.status
    if refusal.retry_seconds is not None:
        response.headers["Retry-After"] = str(refusal.retry_seconds)
    return response
