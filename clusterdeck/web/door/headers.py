"""The headers that tell a browser what this server's pages may do, and who may use them."""

from collections.abc import Iterable

from flask import Flask, Response, request


def add_headers(server: Flask, script_hashes: Iterable[str], is_framed: bool) -> None:
    """`is_framed` is for a notebook, whose origin cannot be known. A frame gives no data away."""
    policy = {
        "default-src": "'self'",
        "script-src": " ".join(["'self'", *script_hashes]),
        # Plotly, Mantine and AG Grid write their style sheets while they run.
        "style-src": "'self' 'unsafe-inline'",
        "img-src": "'self' data: blob:",
        "font-src": "'self' data:",
        "object-src": "'none'",
        "base-uri": "'none'",
        "form-action": "'self'",
    }
    headers = {
        "X-Content-Type-Options": "nosniff",
        "Referrer-Policy": "same-origin",
        "Permissions-Policy": "camera=(), microphone=(), geolocation=()",
    }
    if not is_framed:
        policy["frame-ancestors"] = "'none'"
        headers |= {"X-Frame-Options": "DENY", "Cross-Origin-Resource-Policy": "same-origin"}
    headers["Content-Security-Policy"] = "; ".join(map(" ".join, policy.items()))

    @server.after_request
    def protect(response: Response) -> Response:
        response.headers.update(headers)
        if response.status_code >= 400 or request.path.startswith("/api/"):
            response.headers["Cache-Control"] = "no-store"
        else:
            response.headers.setdefault("Cache-Control", "private, no-cache")
        return response
