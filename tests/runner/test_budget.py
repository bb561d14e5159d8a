import harness
from tests.support.files import shouting_posts


def test_another_way_of_scoring_does_not_renew_a_budget(server):
    """Each call costs $0.11, so the budget pays for at most eight, however often it is run."""
    model = {
        "model": "direct/toy",
        "price": {"input": 1000, "output": 1000},
        "params": {"max_tokens": 10},
    }
    settings = {
        "data": shouting_posts(20),
        "models": [model],
        "api_base": server.url,
        "budget": 0.9,
    }
    assert not harness.run(**settings, out="run").complete
    assert not harness.run(**settings, out="run", match="stem", metric="f2").complete
    assert 0 < len(server.seen) <= 8
