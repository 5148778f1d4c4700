"""The method table and the request parser."""

import inspect

import pytest

from dashreply import InputError
from dashreply.serving.methods import METHODS, parse_request, select_arguments


@pytest.mark.parametrize("method_name", METHODS)
def test_table_matches_engine_signature(method_name):
    method = METHODS[method_name]
    _, *parameters = inspect.signature(method.function).parameters.values()
    if parameters and parameters[-1].kind is inspect.Parameter.VAR_KEYWORD:  # the keywords of `suggest`
        parameters[-1:] = [*inspect.signature(METHODS["suggest"].function).parameters.values()][2:]
    assert method.function.__name__ == method_name
    assert set(method.required) == {item.name for item in parameters if item.default is item.empty}
    assert set(method.parameters) == {item.name for item in parameters}


@pytest.mark.parametrize("method_name", ["load", "load_models", "__init__", "_models"])
def test_unlisted_attribute_is_not_callable(method_name):
    with pytest.raises(InputError, match="unknown method"):
        parse_request(method_name, {})


def test_input_record_may_have_other_keys():
    record = {"hypotheses": ["hello"], "n": 1, "id": 7, "recogniser": "my own"}
    assert select_arguments("suggest", record) == {"hypotheses": ["hello"], "n": 1}
