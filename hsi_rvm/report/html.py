"""Pages that are one file, with their pictures, styles and scripts inside."""

import base64
import io
from typing import Any

from jinja2 import Environment, PackageLoader
from PIL import Image

from hsi_rvm.arrays import Array
from hsi_rvm.progress import stop_if_cancelled


def data_url(picture: Array) -> str:
    stop_if_cancelled()
    buffer = io.BytesIO()
    Image.fromarray(picture).save(buffer, "png", compress_level=3)
    return f"data:image/png;base64,{base64.b64encode(buffer.getvalue()).decode()}"


def render(template: str, **values: Any) -> str:
    loader = PackageLoader("hsi_rvm.report", "templates")
    pages = Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return pages.get_template(template).render(data_url=data_url, **values)
