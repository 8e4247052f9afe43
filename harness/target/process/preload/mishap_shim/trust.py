"""Has TLS clients accept mishap's certificate, even those that ignore SSL_CERT_FILE."""

from __future__ import annotations

from . import settings
from .patching import after_import, patch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

    from .patching import Function


def install() -> None:
    after_import("ssl", _patch_contexts)


def _patch_contexts(ssl: ModuleType) -> None:
    for name in ("wrap_socket", "wrap_bio"):
        patch(ssl.SSLContext, name, _wrap)


def _wrap(real: Function, context: Any, *args: Any, **options: Any) -> Any:
    if settings.run.authority and options.get("server_hostname") and not hasattr(context, "_trusts_mishap"):
        context.load_verify_locations(cadata=settings.run.authority)
        context._trusts_mishap = True
    return real(context, *args, **options)
