"""What the HTML pages share. They hold no script and load nothing."""

_START = """<!DOCTYPE html>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
body {{ font: 16px/1.5 system-ui, sans-serif; color: #1c1c1c; background: #fff;
  max-width: 56rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }}
section {{ border-top: 1px solid #ddd; padding: .6rem 0 }}
{style}</style>
<h1>{title}</h1>
"""


def page_start(title: str, style: str = "") -> str:
    return _START.format(title=title, style=style)
