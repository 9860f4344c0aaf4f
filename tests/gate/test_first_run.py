"""A first baseline says what mypy could not find, and what is declared and not installed."""


def test_failed_imports_are_named_beside_the_lists_that_are_not_installed(project):
    declared = '[dependency-groups]\ndev = ["pytest"]\nweb = ["gate-absent"]'
    project.configure(declared, mypy="ignore_missing_imports = true")
    project.write("app/b.py", "import absent.sub\n")
    said = "mypy cannot find absent. Declared and not installed: group web."
    assert project.report(command="update")["advice"] == [said]
    assert project.report()["advice"] == []
    project.configure(declared)
    assert said in project.report()["advice"]
