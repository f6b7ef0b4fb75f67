import csv
import io
import json
import statistics

import pytest

from support.builders import by_metric, column, entries, write, write_lines

HEADER = ["id", "src", "ref", "hyp", "human"]


def table(seed):
    rows = entries(0.3, seed, 12)
    rows[0]["predicted"] = 'Er sagte "nein"; dann, nichts'
    return [
        [row["id"], row["source"], row["expected"], row["predicted"], (row["id"] * seed) % 7 + 0.25]
        for row in rows
    ]


def delimited(rows, header=HEADER, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows([header, *rows])
    return text.getvalue()


def objects(rows, header=HEADER):
    return [dict(zip(header, row, strict=True)) for row in rows]


def json_lines(rows, header=HEADER):
    return "".join(f"{json.dumps(row)}\n" for row in objects(rows, header))


FORMATS = {
    "csv": delimited,
    "tsv": lambda rows, header=HEADER: delimited(rows, header, delimiter="\t"),
    "jsonl": json_lines,
    "json": lambda rows, header=HEADER: json.dumps(objects(rows, header), indent=1) + "\n",
}
ROWS = table(1)


@pytest.fixture
def reads_as_clean(cli):
    other = write("b.jsonl", json_lines(table(2)))
    clean = cli.json(write("clean.jsonl", json_lines(ROWS)), other)["significance"]
    assert by_metric(clean)["human"]["system_a_score"] == sum(row[4] for row in ROWS) / 12
    return lambda name, text, *flags: (
        cli.json(write(name, text), other, *flags)["significance"] == clean
    )


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize(
    "save",
    [
        pytest.param(lambda form: form(ROWS), id="clean"),
        pytest.param(lambda form: "\ufeff" + form(ROWS), id="bom"),
        pytest.param(lambda form: form(ROWS).replace("\n", "\r\n"), id="crlf"),
        pytest.param(lambda form: form(ROWS).rstrip(), id="no final newline"),
        pytest.param(lambda form: form(ROWS) + "\n\n", id="surplus blank lines"),
        pytest.param(lambda form: form(ROWS).replace("\n", "\n\n", 3), id="empty rows"),
        pytest.param(lambda form: form(ROWS[::-1]), id="another order"),
        pytest.param(lambda form: form(ROWS, [f" {name.upper()}" for name in HEADER]), id="case"),
        pytest.param(
            lambda form: form(ROWS, ["seg_id", "source", "expected", "mt", "human"]), id="names"
        ),
    ],
)
def test_every_format_as_people_save_it(reads_as_clean, suffix, save):
    assert reads_as_clean(f"my run.{suffix}", save(FORMATS[suffix]))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", delimited(ROWS, delimiter=";").replace(".25", ",25")),
        ("a.csv", "Results, spring round\n\n" + delimited(ROWS)),
        ("a.csv", "sep=;\n" + delimited(ROWS, delimiter=";")),
        ("a.csv", delimited(ROWS, quoting=csv.QUOTE_ALL)),
        ("a.csv", delimited(ROWS) + ",,,,\n"),
        ("a.csv", delimited([[n, *row, ""] for n, row in enumerate(ROWS)], ["", *HEADER, ""])),
        ("a.txt", delimited(ROWS, delimiter="\t")),
        ("a.tsv", "".join("\t".join(map(str, row)) + "\n" for row in [HEADER, *ROWS])),
    ],
    ids=["semicolons", "title", "sep", "quoted", "commas", "index", "txt", "bare quotes"],
)
def test_spreadsheet_habits(reads_as_clean, name, text):
    assert reads_as_clean(name, text)


def test_an_ambiguous_column_is_named_with_the_way_to_settle_it(cli, reads_as_clean):
    text = delimited([[*row, "other"] for row in ROWS], [*HEADER, "output"])
    message = cli.error(write("a.csv", text), "b.jsonl")
    assert "'hyp' and 'output'" in message
    assert "--column output=hyp" in message
    assert reads_as_clean("a.csv", text, "--column", "output=hyp")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,human\n1,2\n2,3\n3,good\n", "row 3: 'human'"),
        ('id,human\n1,"1,250"\n2,"3,500"\n', "thousands"),
        ("id;human\n1;2,5\n2;3.5\n", "mixes decimal"),
        ("id,hyp,ref\n1,one, two,three\n", "line 2 has 4 cells"),
        ('id,hyp,ref\n1,"one,two\n', "unbalanced quotes"),
        ("id,hyp,hyp\n1,a,b\n", "two columns"),
        ("id,human\n1,2\n1,3\n", "2 entries have the id '1'"),
        ("human\n1\n\n3\n", "line 3 is empty"),
        ("1,2\n3,4\n", "no header"),
        ("id,text\n1,a\n", "--column output=NAME"),
        ("id,hyp\n", "no entries"),
        ("", "empty"),
    ],
)
def test_what_could_be_misread_is_refused(cli, text, cause):
    message = cli.error("significance", write("bad.csv", text), "bad.csv")
    assert "bad.csv" in message
    assert cause in message


def test_scores_alone_with_gaps_and_a_direction(cli):
    a = write_lines("a.csv", ["id,Errors", *(f"{n},{n % 3}" for n in range(30)), "30,NA"])
    b = write_lines("b.csv", ["id,Errors", *(f"{n},{n % 3 + 2}" for n in range(30)), "30,99"])
    assert "b is higher on Errors by 2.00" in cli(a, b).out
    [result] = cli.json(a, b, "--lower-is-better", "Errors")["significance"]
    assert (result["system_a_score"], result["system_b_score"], result["winner"]) == (1, 3, "A")


def test_references_may_come_from_a_file(cli, reads_as_clean):
    references = write_lines("ref.txt", [row[2] for row in ROWS])
    text = delimited([[row[3], row[4]] for row in ROWS], ["hyp", "human"])
    assert reads_as_clean("a.csv", text, "--ref", references)


def test_metricx_output(cli):
    header = ["source", "reference", "hypothesis", "prediction"]
    a, b = (
        write(f"{n}.jsonl", json_lines([[*row[1:4], row[4] + n] for row in ROWS], header))
        for n in (0, 5)
    )
    result = by_metric(cli.json(a, b)["significance"])["metricx_score"]
    assert (result["delta"], result["winner"]) == (-5, "A")


def test_comet_score_output_holds_a_run_a_key(cli):
    runs = {
        f"out/{name}.txt": objects(
            [[*row[1:4], score] for row in table(seed)], ["src", "ref", "mt", "COMET"]
        )
        for name, seed, score in (("a", 1, 0.75), ("b", 2, 0.5))
    }
    document = cli.json(write("comet.json", json.dumps(runs)))
    assert column(document["runs"], "label") == ["out/a", "out/b"]
    assert document["confidence_intervals"]["out/b"]["comet_score"]["score"] == 0.5
    assert "comet_score" not in by_metric(document["significance"])
    swapped = cli.json("comet.json::out/b.txt", "comet.json::out/a.txt")
    assert swapped["deltas"]["comet_score"] == -0.25


@pytest.mark.parametrize(
    "closing",
    [
        "Total,{total}",
        "Average:,{mean:.2f}",
        "Mittel,{mean:.1f}\nAnzahl,20",
        "r21,{mean}",
        ",{total}",
    ],
)
def test_closing_rows_are_left_out(cli, closing):
    for name, shift in (("a", 0), ("b", 0.4)):
        values = [round(n * n % 17 + n / 7 + shift, 3) for n in range(20)]
        last = closing.format(total=round(sum(values), 3), mean=sum(values) / 20)
        write_lines(f"{name}.csv", ["id,human", *(f"r{n},{x}" for n, x in enumerate(values)), last])
    assert cli.json("a.csv", "b.csv")["n_entries"] == 20


@pytest.mark.parametrize("last", ["r20,3", "r20,3.0", "best,3.5"])
def test_a_last_entry_that_is_near_the_mean_stays(cli, last):
    for name in "ab":
        write_lines(f"{name}.csv", ["id,human", *(f"r{n},{n % 5 + 1}" for n in range(20)), last])
    assert cli.json("a.csv", "b.csv")["n_entries"] == 21


@pytest.mark.parametrize("label", ["Total", "Median", "201"])
def test_a_closing_row_is_left_out_when_every_column_is_a_system(cli, label):
    a, b = ([round(40 + n * step % 17 * 1.37, 2) for n in range(200)] for step in (3, 5))
    summary = statistics.median if label == "Median" else sum
    rows = [
        *zip(range(1, 201), a, b, strict=True),
        (label, round(summary(a), 2), round(summary(b), 2)),
    ]
    path = write_lines("wide.csv", ["id,x,y", *(",".join(map(str, row)) for row in rows)])
    assert cli.json(path, "--column", "system=x", "--column", "system=y")["n_entries"] == 200


def test_subtotals_among_the_rows_are_refused(cli):
    for name in "ab":
        rows = [f"{n},{n * ord(name) % 11}" for n in range(40)]
        write_lines(f"{name}.csv", ["id,score", *rows[:20], "Subtotal news,100", *rows[20:]])
    assert "Subtotal news" in cli.error("a.csv", "b.csv")
