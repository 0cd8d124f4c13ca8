"""Reads the report's pages as text."""

import html as markup
import re

from clconform.reports.writers import html


def device_page(report):
    """As if all the report's files were there."""
    return html.render_device(report, exists=lambda path: True)


def words(fragment):
    return " ".join(markup.unescape(re.sub("<[^>]*>", " ", fragment)).split())


def section(page, name):
    return words(re.search(rf'<section id="{name}".*?</section>', page, re.DOTALL)[0])
