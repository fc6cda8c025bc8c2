import pytest

from numerics import InputError
from numerics.files import read_plant

BASE = "A = [0 1; -2 -3];\nB = [0; 1];\nQ = [1 0; 0 1];\nR = 1;\n"
A = [[0, 1], [-2, -3]]


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        path = tmp_path / "plant.m"
        path.write_bytes(text.encode(encoding))
        return read_plant(path)

    return read


@pytest.mark.parametrize(
    "literal",
    [
        "[0,1;-2,-3]",
        "[ 0, +1. ; -.2e1 -3D0 ; ]",
        "[0 1 % first row; [\n -2 -3\n]",
        "[0 ... first ] half\n 1; ...\n -2 -3]",
        "[\n0\t1,\n%{\n5 5\n%}\n% 6 6\n-2\t-3\n]",
        "...\n [0 1; -2 -3]",
    ],
)
def test_literals(read, literal):
    assert read(BASE.replace("[0 1; -2 -3]", literal)).plant.A.tolist() == A


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_files_from_other_systems(read, encoding, newline):
    assert read((BASE + "% 20 °C\n").replace("\n", newline), encoding).plant.A.tolist() == A


@pytest.mark.parametrize(
    "text",
    [
        "clear all; close all; clc\n" + BASE,
        "A = [5 5; 5 5];\n" + BASE,
        BASE + "K = lqr(A, B, Q, R); eig(A - B*K)\nA\nfigure\n",
        BASE + "title('A = 5; 100% [sure'); x = A'; y = B'; disp(\"A = 1\")",
        BASE + "%{\n%{\nA = 1\n%}\nA = 2\n%}\n",
        BASE + "for k = 1:3\n  x(k, end) = A(1, 1) == R;\nend\nb = 0.1 * k;",
        BASE + "sys.A = 5; clear sys; plot(t, y, LineWidth=2)",
        BASE + "return\nA = 5;",
        "function [A, B, Q, R] = rig()\n" + BASE + "end\n",
        "rig = struct();" + "".join(f"rig.{line}\n" for line in BASE.splitlines()),
        BASE.lower(),
    ],
)
def test_statements_that_leave_the_plant_alone(read, text):
    found = read(text)
    assert (found.plant.A.tolist(), found.K) == (A, None)


@pytest.mark.parametrize(
    "statement",
    [
        "A(1, 2) = 5;",
        "A = A';",
        "A = [0 1; -2 -3]';",
        "A = 2 * [0 1; -2 -3];",
        "A = [0 1; -2 -3] + [1 0; 0 1];",
        "A = [0 1; -2 - 3];",
        "A = [0 1; -2-3 0];",
        "A = [0 1; -k/m -3];",
        "A = [0 1; −2 -3];",
        "A = [0 1,5; -2 -3];",
        "A = [0,,1; -2 -3];",
        "A = [0 1; -2 3i];",
        "A = [0 1; -2 -3",
        "A += 1;",
        "R++",
        "Q = eye(2);",
        "Sigma = diag([1 2]);",
        "Ts = 1/100;",
        "[A, B] = ssdata(c2d(sys, 0.1));",
        "x = y'; R = 2 * z';",
        "if fast, R = 2; end",
        "if fast R = 2; end",
        "if fast, x = 1; else R = 2; end",
        "if done, return, end, R = 2;",
        "for R = 1:3, end",
        "K = [1 2]; K = -K;",
        "clear A",
        "clear",
        "load rig.mat",
        "eval('A = 1')",
        "other_script",
    ],
)
def test_anything_else_that_can_change_a_matrix_is_refused_with_its_line(read, statement):
    with pytest.raises(InputError, match="line 5"):
        read(BASE + statement)


def test_options(read):
    found = read(BASE + "Ts = 0.05; K = [-1 -2]; problem = 'discrete-lqr';")
    assert (found.problem, found.sampling_time) == ("discrete-lqr", 0.05)
    assert found.K.tolist() == [[-1, -2]]


def test_a_computed_gain_is_mentioned(read):
    assert "K is computed" in " ".join(read(BASE + "K = -lqr(A, B, Q, R);").notes)


def test_size_limit(read):
    with pytest.raises(InputError, match="limit"):
        read(BASE + f"A = [{'0 ' * 3000}];")
