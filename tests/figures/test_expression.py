import itertools
import math
import os
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import glassexplore as gx
from glassexplore.figures.expression import (
    PROGRESS,
    Call,
    Evaluator,
    FreeVariable,
    GeneratorCall,
    Mutation,
    WithSetup,
)
from glassexplore.figures.spec import FigureResult, FigureSpec, generate_script
from glassexplore.settings.campaign import Condition

HALF = Call(Fraction, 1, 2).assign_name("half")


def make_table_spec(*cells):
    return FigureSpec(table=Call(pd.DataFrame, list(cells)))


def execute_code(code):
    exec(code, names := {})
    return names


@pytest.mark.parametrize(
    "expression, value",
    [
        (HALF.get_attribute("denominator"), 2),
        (HALF.call_method("limit_denominator", max_denominator=1), 0),
        (Call(divmod, 7, np.int64(2)).get_item(1), 1),
        (Call(min, (math.inf,)), math.inf),
        (Call(getattr, Condition(0.25, 0.5), "active_force"), 0.5),
        (Call(len, 'it\'s "text"\n'), 12),
        (GeneratorCall(itertools.accumulate, [1, 2, 3]), 6),
        (HALF.with_value(Fraction(1, 2)).get_attribute("numerator"), 1),
        ((HALF + 1) / (HALF - 2), -1),
        (HALF - (HALF - 3).with_value(Fraction(-5, 2)), 3),
        (Call(list, "abc").get_item(slice(2)).get_item(-1), "b"),
        (Call(sum, Mutation(Call(list, [1]), "append", 4)), 5),
        (Call(Fraction.from_float, 0.25), 0.25),
        (Call(np.linalg.norm, [3, 4]), 5),
        (GeneratorCall(itertools.accumulate, [1, 2]).with_value(3).assign_name("total"), 3),
        (Call(divmod, Call(int, 7).assign_name("x"), Call(int, 4).assign_name("x")).get_item(1), 3),
        (Call(sum, list(range(60))).assign_name("long"), 1770),
    ],
)
def test_expression_and_its_generated_code_give_the_same_value(expression, value):
    assert Evaluator()(expression) == value
    assert execute_code(make_table_spec(expression).generate_code())["table"].iloc[0, 0] == value


def test_reused_variable_name_does_not_mix_up_figures():
    def make_doubling_call(number):
        return Call(math.ldexp, Call(float, number).assign_name("x"), 1).assign_name("y")

    code = generate_script(
        {
            "A": make_table_spec(make_doubling_call(1)),
            "B": make_table_spec(make_doubling_call(5)),
            "C": make_table_spec(make_doubling_call(5)),
        }
    )
    names = execute_code(code)
    assert [names[f"table_{title}"].iloc[0, 0] for title in "abc"] == [2, 10, 10]
    assert code.count("ldexp(") == 2


def test_calls_are_equal_by_their_arguments():
    assert (
        len({Call(max, [HALF, 1], default=0), Call(max, [HALF, 1], default=0).assign_name("x")})
        == 1
    )
    assert Call(max, [HALF, 1]) != Call(max, [HALF, 2]) != GeneratorCall(max, [HALF, 2])


def test_progress_is_passed_but_not_printed():
    calls = []
    Evaluator(lambda *arguments: calls.append(arguments))(
        Call(lambda progress: progress(1, "Done"), PROGRESS)
    )
    assert calls == [(1, "Done")]
    assert "dict(a=1)" in make_table_spec(Call(dict, a=1, progress=PROGRESS)).generate_code()


def test_data_is_computed_once_or_overridden():
    data = Call(next, itertools.count(1))
    spec = FigureSpec(data, table=Call(pd.DataFrame, [data]), note=Call(str, data))
    result = FigureResult(spec)
    assert (result.data, result.table.iloc[0, 0], result.note) == (1, 1, "1")
    assert FigureResult(spec, Evaluator(overrides={data.assign_name("copy"): 7})).note == "7"


def test_a_precomputed_expression_is_printed_but_not_evaluated():
    expression = Call(math.sqrt, -1).assign_name("root")
    assert (
        Evaluator()(expression.with_value(5))
        == Evaluator()(expression.with_value(Call(abs, -5)))
        == 5
    )
    assert "root = sqrt(-1)" in make_table_spec(expression.with_value(5)).generate_code()


def test_a_free_variable_is_left_to_the_user():
    code = make_table_spec(FreeVariable("page").get_attribute("real").with_value(0)).generate_code()
    exec(code, names := {"page": 3})
    assert names["table"].iloc[0, 0] == 3


def test_setup_runs_before_its_result(tmp_path):
    directory = str(tmp_path / "new")
    exists = WithSetup(Call(os.makedirs, directory, exist_ok=True), Call(os.path.isdir, directory))
    assert execute_code(make_table_spec(exists).generate_code())["table"].iloc[0, 0]
    (tmp_path / "new").rmdir()
    assert Evaluator()(exists)


@pytest.mark.parametrize(
    "value, source",
    [
        (gx.pearson, "gx.pearson"),
        (gx.Foam.steady, "gx.Foam.steady"),
        (gx.plots.beeswarm, "gx.plots.beeswarm"),
        (gx.potentials.Hertzian(), "gx.potentials.Hertzian("),
        (Condition(0.25), "from glassexplore.settings.campaign import Condition"),
    ],
)
def test_code_uses_the_preferred_public_name(value, source):
    code = make_table_spec(Call(repr, value)).generate_code()
    assert source in code
    assert execute_code(code)["table"].iloc[0, 0] == repr(value)
