"""Recordings as people save them, and as they go wrong."""

import random

import pytest


def edit(path, change):
    rows = [line.split(",") for line in path.read_text().splitlines()]
    path.write_text("".join(",".join(row) + "\n" for row in change(rows)))


def set_cell(path, line, column, text):
    def change(rows):
        rows[line - 1][rows[0].index(column)] = text
        return rows

    edit(path, change)


def each_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


def shuffled(text):
    header, *rows = text.splitlines(keepends=True)
    random.Random(1).shuffle(rows)
    return "".join([header, *rows])


def joined(text):
    header, first, *rest = text.splitlines(keepends=True)
    return "".join([header, first, header, *rest])


SAVED_FORMS = {
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "no last newline": str.rstrip,
    "semicolons": lambda text: text.replace(",", ";"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "capitals": str.upper,
    "padding": lambda text: text.replace(",", " ,  "),
    "quotes": each_line(lambda line: '"' + line.replace(",", '","') + '"'),
    "empty rows": lambda text: "\n" + text.replace("\n", "\n\n,,,\n"),
    "title": lambda text: 'Flight 7, "hall"; x\nexported today\n\n' + text,
    "commented header": lambda text: "# " + text + "# the end\n",
    "reversed columns": each_line(lambda line: ",".join(reversed(line.split(",")))),
    "extra columns": each_line(lambda line: f'"a, b",{line},note,'),
    "shuffled rows": shuffled,
    "two files joined": joined,
    "names as words": lambda text: text.replace("_", " ").title(),
    "units in names": lambda text: text.replace("time,", "time (s),").replace(
        "n_sigma,", "n_sigma[m],"
    ),
    "minus signs": lambda text: text.replace("-", "\u2212"),
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_a_saved_form_gives_the_clean_result(recording, results_of, form):
    clean = results_of(recording)
    for path in recording.glob("*.csv"):
        path.write_bytes(SAVED_FORMS[form](path.read_text()).encode())
    assert results_of(recording) == clean


def test_file_names_may_be_in_any_case(recording, results_of):
    clean = results_of(recording)
    for path in list(recording.glob("*.csv")):
        path.rename(path.with_name(path.name.upper()))
    assert results_of(recording) == clean


@pytest.mark.parametrize(
    ("name", "line", "column", "text", "cause"),
    [
        ("imu.csv", 7, "gy", "abc", "is not a number"),
        ("imu.csv", 7, "time", "1785983341713892001", "too large for a time in seconds"),
        ("imu.csv", 9, "robot", "-3", "is not an id"),
        ("imu.csv", 9, "ax", '"1,234"', "ambiguous"),
        ("ranges.csv", 5, "to", "77", "id 77 is not in anchors.csv"),
        ("anchors.csv", 3, "y", "", "missing"),
        ("anchors.csv", 3, "anchor", "0", "listed twice"),
        ("anchors.csv", 3, "anchor", "101", "already a robot"),
        ("start.csv", 2, "robot", "5", "not a robot"),
        ("start.csv", 2, "qx", "3", "impossible"),
        ("start.csv", 2, "qw", "", "missing"),
    ],
)
def test_a_bad_cell_is_located(dinekf, recording, tmp_path, name, line, column, text, cause):
    set_cell(recording / name, line, column, text)
    path = recording / name
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    message = dinekf("run", recording, "-o", tmp_path / "out", fails=True).stderr
    assert f"{name}, line {line}, column {column}:" in message
    assert cause in message
    assert not list(tmp_path.glob("out/*"))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (
            lambda data: data.replace(b"range", b"range_mm"),
            "line 1, column range: the header has no",
        ),
        (lambda data: data.replace(b"range", b"range (mm)"), "column range: the unit in its name"),
        (lambda data: data.replace(b"range", b"range,sigma [cm]"), "column sigma: the unit"),
        (lambda data: data.replace(b"range", b"range,range"), "two columns have this name"),
        (lambda data: data.replace(b".", b","), "line 2, column 5: the row has more than 4"),
        (lambda data: data.decode().encode("utf-16"), "not UTF-8"),
        (lambda data: data + b'"open', "a quote is left open"),
        (lambda data: data + b"9" * 200_000, "longer than"),
        (lambda data: data.split(b"\n", 1)[1], "no header row"),
    ],
)
def test_a_bad_file_is_explained(dinekf, recording, tmp_path, change, cause):
    path = recording / "ranges.csv"
    path.write_bytes(change(path.read_bytes()))
    message = dinekf("run", recording, "-o", tmp_path / "out", fails=True).stderr
    assert "ranges.csv" in message
    assert cause in message


def test_unusable_rows_are_skipped_and_counted(dinekf, recording, results_of, tmp_path):
    clean = results_of(recording)
    with (recording / "ranges.csv").open("a") as file:
        file.writelines(f"1.5,101,0,{value}\n" for value in ["", "NaN", "-inf", "-4500", "1e999"])
    assert (
        "skipped 5 unusable rows of ranges.csv" in dinekf("run", recording, "-o", tmp_path).stderr
    )
    assert results_of(recording) == clean


@pytest.mark.parametrize(
    ("columns", "factor", "cause"),
    [("ax ay az", 1 / 9.81, "in g"), ("gx gy gz", 57.3, "degrees/s"), ("time", 1000, "seconds")],
)
def test_wrong_units_give_a_diagnosis_not_a_trajectory(
    dinekf, recording, tmp_path, columns, factor, cause
):
    def scale(rows):
        chosen = [rows[0].index(name) for name in columns.split()]
        for row in rows[1:]:
            for index in chosen:
                row[index] = str(float(row[index]) * factor)
        return rows

    edit(recording / "imu.csv", scale)
    assert cause in dinekf("run", recording, "-o", tmp_path / "out", fails=True).stderr
    assert not list(tmp_path.glob("out/*"))


def test_missing_input_is_named(dinekf, recording, tmp_path):
    def complaint(folder):
        return dinekf("run", folder, "--method", "distributed", "-o", tmp_path, fails=True).stderr

    assert "cannot open the folder" in complaint(tmp_path / "absent")
    for name in ["ranges.csv", "start.csv"]:
        (recording / name).unlink()
    assert "waiting for ranges" in complaint(recording)
    (recording / "anchors.csv").unlink()
    assert "needs anchors.csv or start.csv" in complaint(recording)
    (recording / "imu.csv").unlink()
    assert "has no imu.csv" in complaint(recording)


@pytest.mark.parametrize("seed", range(3))
def test_bare_and_quoted_lines_read_alike(recording, results_of, seed):
    """Bare lines take a short cut around libcsv, and quoted ones do not."""
    rng = random.Random(seed)
    forms = ["{:.3f}", "{:+.8f}", "{:.9f}", "{:.16f}", "{:.25f}", "{:.0f}.", "{:.11E}", "{:020.7f}"]

    def respell(rows):
        for row in rows[1:]:
            row[5:] = [rng.choice(forms).format(float(cell)) for cell in row[5:]]
        return rows

    edit(recording / "imu.csv", respell)
    bare = results_of(recording)
    edit(recording / "imu.csv", lambda rows: [[f'"{cell}"' for cell in row] for row in rows])
    assert results_of(recording) == bare


def test_an_empty_column_is_named(dinekf, recording, tmp_path):
    edit(recording / "imu.csv", lambda rows: rows[:1] + [[*row[:7], ""] for row in rows[1:]])
    last_line = dinekf("run", recording, "-o", tmp_path, fails=True).stderr.splitlines()[-1]
    assert "no usable rows" in last_line
    assert "line 2, column az" in last_line
