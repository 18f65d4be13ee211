from handful.app.cli.wildcards import expanded
from tests.support.trees import tree


def test_what_the_shell_left_is_expanded(tmp_path, monkeypatch):
    monkeypatch.chdir(tree(tmp_path, "milk [7]/1.jpg", "milk [7]/2.jpg", "milk [7]/3.png"))
    found = [path.replace("\\", "/") for path in expanded(["milk [7]/*.jpg", "*/?.png", "*.gif"])]
    assert found == ["milk [7]/1.jpg", "milk [7]/2.jpg", "milk [7]/3.png", "*.gif"]
    assert expanded(['milk [7]"']) == ["milk [7]"]
