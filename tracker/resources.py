"""Where the shipped models, assets and manual are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries these folders inside the package; a checkout keeps them beside it.
_ROOT = _PACKAGE if (_PACKAGE / "models").is_dir() else _PACKAGE.parent

MODELS = _ROOT / "models"
ASSETS = _ROOT / "assets"
DOCS = _ROOT / "docs"
