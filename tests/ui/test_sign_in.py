"""A refused sign-in offers the one setting that goes on."""

import json

from tests.client.test_oauth import site, vault  # noqa: F401


def test_the_button_stores_the_setting_and_signs_in(launch, site, servers_file):  # noqa: F811
    del site.metadata["code_challenge_methods_supported"]
    app = launch(far={"url": site.url})
    server = app.select("far")
    app.click_text("Sign in…")
    app.settle()
    assert server.failed.run.failure.risk in app.text
    app.click_text("Allow and Sign In…")
    app.until(lambda: server.listed)
    assert json.loads(servers_file.read_bytes())["mcpServers"]["far"]["oauth"] == {"allow": ["unlisted-pkce"]}
