"""Results as pages, Markdown and JUnit XML. Each function returns the text of one file."""

from .junit import junit_xml
from .pages import gate_page, html_page
from .summaries import gate_summary, markdown_summary

__all__ = ["gate_page", "gate_summary", "html_page", "junit_xml", "markdown_summary"]
