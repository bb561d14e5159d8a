"""What we rely on beneath LiteLLM's public interface. Run these before allowing a newer one."""

import tomllib
from importlib.metadata import version

import pytest
from packaging.requirements import Requirement

import harness
from harness.llm.pricing import Pricing
from tests.conftest import ROOT
from tests.support.files import shouting_posts

pytestmark = pytest.mark.xdist_group("litellm")


def test_users_can_install_only_the_series_that_is_tested():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    requirements = {need.name: need for need in map(Requirement, project["dependencies"])}
    allowed = requirements["litellm"].specifier
    major, minor, *_ = version("litellm").split(".")
    assert version("litellm") in allowed and f"{major}.{int(minor) + 1}.0" not in allowed


@pytest.mark.parametrize("model", ["openai/gpt-4o-mini", "anthropic/claude-haiku-4-5"])
def test_the_price_file_says_what_litellm_itself_charges(model):
    from harness.llm.transports.hosted import litellm

    charged = litellm.cost_per_token(model, prompt_tokens=1000, completion_tokens=100)
    assert Pricing(harness.Model(model=model)).cost(1000, 100) == pytest.approx(sum(charged))


def test_calls_go_beneath_the_wrapper_that_hands_posts_to_callbacks(server, monkeypatch):
    from harness.llm.transports.hosted import litellm

    handed_over = []
    monkeypatch.setattr(litellm, "input_callback", [handed_over.append])
    monkeypatch.setattr(litellm, "pre_call_rules", [handed_over.append])
    assert harness.run(data=shouting_posts(2), models="openai/m", api_base=server.url).complete
    assert handed_over == []
