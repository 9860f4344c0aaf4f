"""A first baseline that checks little says so."""

import re

import pytest


def warnings(project, **options):
    return "\n".join(project.report(command="update", **options)["warnings"])


@pytest.mark.parametrize("lenient", ["false", "true"])
def test_unresolved_modules_of_the_project_get_the_setting_that_cures_them(empty, lenient):
    config = f"ignore_missing_imports = {lenient}\nexplicit_package_bases = true\n"
    empty.configure(mypy=config, files="src")
    empty.write("src/shop/__init__.py", "")
    empty.write("src/shop/prices.py", "PRICE = 1\n")
    for name in ("cart", "till"):
        empty.write(f"src/shop/{name}.py", "from shop.prices import PRICE\nlabel: str = PRICE\n")
    (setting,) = re.findall(r"`(mypy_path = .*?)`", warnings(empty))
    empty.baseline.unlink()
    empty.configure(mypy=config + setting, files="src")
    cured = empty.report(command="update")
    assert ([error["code"] for error in cured["added"]], cured["warnings"]) == (
        ["assignment"] * 2,
        [],
    )


def test_each_kind_of_unresolved_import_gets_its_own_cure(project, tmp_path):
    (tmp_path / "site/untyped").mkdir(parents=True)
    (tmp_path / "site/untyped/__init__.py").touch()
    project.write("app/backends/absent.py", "import absent.sub, untyped, docutils, app.generated\n")
    project.write("app/again.py", "import docutils\n")
    said = warnings(project, env={"PYTHONPATH": tmp_path / "site"})
    assert "6 of 7 errors are unresolved imports" in said
    assert "Not installed where mypy looks: absent." in said
    assert "Installed without types: untyped." in said
    assert "`pip install types-docutils`" in said
    assert "no source for app.generated." in said
    assert "mypy_path" not in said
    assert warnings(project, env={"PYTHONPATH": tmp_path / "site"}) == ""


def test_a_few_unresolved_imports_among_many_errors_are_not_worth_a_warning(project):
    project.write("app/b.py", "import absent, lost\n" + "".join(f"len({n})\n" for n in range(9)))
    assert warnings(project) == ""
