"""Z3, through its C interface: the Python classes around that cost more than most of our questions do."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from z3 import z3core as z3

from purecore.analysis.solver.arithmetic.linear import Linear
from purecore.analysis.solver.arithmetic.terms import Term, Variable
from purecore.analysis.solver.budget import MOST_HALVINGS, Z3_STEPS
from purecore.model.intervals.sets import INFINITY, Intervals

_MOST_TAME_PRODUCTS = 6


class Engine:
    """One context and one incremental solver. Every term lives as long as the context does."""

    def __init__(self, steps: Callable[[], int]) -> None:
        self._steps = steps
        configuration = z3.Z3_mk_config()
        self._context = context = z3.Z3_mk_context_rc(configuration)
        z3.Z3_del_config(configuration)
        # Without a handler, an error would end the process instead of raising.
        self._handler = z3.Z3_set_error_handler(context, lambda *_: None)
        self._integers = self._kept(z3.Z3_mk_int_sort(context))
        self._reals = self._kept(z3.Z3_mk_real_sort(context))
        self._booleans = self._kept(z3.Z3_mk_bool_sort(context))
        self._numerals: dict[tuple[int, bool], Any] = {}
        self._variables = 0
        self._solver = z3.Z3_mk_simple_solver(context)
        z3.Z3_solver_inc_ref(context, self._solver)
        self._settings: dict[str, int] = {}
        self._halvings = 0
        # Left to itself, Z3 would take an interrupt for a spent budget and carry on.
        self._set({"ctrl_c": False})
        self._models: list[Any] = []
        weakref.finalize(self, _release, context, self._solver, self._models).atexit = False

    def push(self) -> None:
        z3.Z3_solver_push(self._context, self._solver)

    def pop(self) -> None:
        z3.Z3_solver_pop(self._context, self._solver, 1)

    def add(self, formula: Term) -> None:
        z3.Z3_solver_assert(self._context, self._solver, self._ast(formula))

    def confine(self, variable: Term, ranges: Intervals) -> None:
        if ranges != ((-INFINITY, INFINITY),) and not (_is_flag(variable) and ranges == ((0, 1),)):
            self._ast(variable)
            z3.Z3_solver_assert(self._context, self._solver, self._within(variable, ranges))

    def multiply(self, product: Term) -> None:
        """Until this is said, a product is a number that has nothing to do with its factors."""
        number = self._ast(product)
        exact = self._join(z3.Z3_mk_mul, [self._number(each, product.real) for each in product.inputs])
        z3.Z3_solver_assert(self._context, self._solver, self._make(z3.Z3_mk_eq, number, exact))

    def check(self, products: Sequence[Term]) -> bool | None:
        """Whether what was added can hold, or None if the budget ran out. After a yes, `value` gives an example."""
        # Z3's complete method for polynomials hardly counts its steps. Past a few of the second degree, it can stay
        # within the budget for minutes.
        is_tame = len(products) <= _MOST_TAME_PRODUCTS and all(each.products.bit_count() == 1 for each in products)
        steps = min(self._steps(), Z3_STEPS >> self._halvings if products else Z3_STEPS)
        settings = {"rlimit": steps, "arith.nl.nra": is_tame}
        if settings != self._settings:
            self._set(settings)
            self._settings = settings
        verdict = z3.Z3_solver_check(self._context, self._solver)
        if products and not verdict and steps == Z3_STEPS >> self._halvings:
            self._halvings = min(self._halvings + 1, MOST_HALVINGS)
        if verdict > 0:
            model = z3.Z3_solver_get_model(self._context, self._solver)
            z3.Z3_model_inc_ref(self._context, model)
            if self._models:
                z3.Z3_model_dec_ref(self._context, self._models.pop())
            self._models.append(model)
        return bool(verdict > 0) if verdict else None

    def value(self, variable: Term) -> int:
        result = (z3.Ast * 1)()
        z3.Z3_model_eval(self._context, self._models[0], variable.ast, True, result)
        if _is_flag(variable):
            return int(z3.Z3_get_bool_value(self._context, result[0]) > 0)
        return int(z3.Z3_get_numeral_string(self._context, result[0]))

    def _set(self, settings: Mapping[str, int]) -> None:
        context = self._context
        parameters = z3.Z3_mk_params(context)
        z3.Z3_params_inc_ref(context, parameters)
        for name, value in settings.items():
            put = z3.Z3_params_set_bool if isinstance(value, bool) else z3.Z3_params_set_uint
            put(context, parameters, z3.Z3_mk_string_symbol(context, name), value)
        z3.Z3_solver_set_params(context, self._solver, parameters)
        z3.Z3_params_dec_ref(context, parameters)

    def _kept(self, ast: Any) -> Any:
        z3.Z3_inc_ref(self._context, z3.Z3_sort_to_ast(self._context, ast) if isinstance(ast, z3.Sort) else ast)
        return ast

    def _make(self, maker: Any, *arguments: Any) -> Any:
        ast = maker(self._context, *arguments)
        z3.Z3_inc_ref(self._context, ast)
        return ast

    def _join(self, maker: Any, asts: list[Any]) -> Any:
        return asts[0] if len(asts) == 1 else self._make(maker, len(asts), (z3.Ast * len(asts))(*asts))

    def _numeral(self, value: int, real: bool = False) -> Any:
        if (value, real) not in self._numerals:
            sort = self._reals if real else self._integers
            self._numerals[value, real] = self._make(z3.Z3_mk_numeral, str(value), sort)
        return self._numerals[value, real]

    def _ast(self, root: Term) -> Any:
        if not root.inputs and not isinstance(root, Variable):
            # The two constants are shared between contexts, so nothing is stored on them.
            return self._make(z3.Z3_mk_true if root.operator == "all" else z3.Z3_mk_false)
        pending = [root]
        while pending:
            term = pending[-1]
            if term.ast is not None:
                pending.pop()
            elif missing := [each for each in term.inputs if each.ast is None]:
                pending += missing
            else:
                term.ast = self._translated(term)
        return root.ast

    def _translated(self, term: Term) -> Any:
        inputs = term.inputs
        match term.operator:
            case "within":
                return self._within(inputs[0], term.data)
            case "all" | "any":
                return self._join(
                    z3.Z3_mk_and if term.operator == "all" else z3.Z3_mk_or, [each.ast for each in inputs]
                )
            case "not":
                return self._make(z3.Z3_mk_not, inputs[0].ast)
            case "sum":
                return self._sum(term.data, term.real)
            case "choice":
                *leaves, chosen = (self._sum(leaf, term.real) for leaf in term.data[0])
                for guard, leaf in reversed(list(zip(inputs, leaves, strict=False))):
                    chosen = self._make(z3.Z3_mk_ite, guard.ast, leaf, chosen)
                return chosen
            case "floor":
                real = inputs[0].real
                ratio = self._make(z3.Z3_mk_div, self._number(inputs[0], real), self._numeral(term.data, real))
                return self._make(z3.Z3_mk_real2int, ratio) if real else ratio
            case "zero" | "at_most_zero":
                compare = z3.Z3_mk_eq if term.operator == "zero" else z3.Z3_mk_le
                return self._make(compare, inputs[0].ast, self._numeral(0, real=True))
        self._variables += 1
        sort = self._reals if term.real else self._booleans if _is_flag(term) else self._integers
        return self._make(z3.Z3_mk_const, z3.Z3_mk_int_symbol(self._context, self._variables), sort)

    def _number(self, term: Term, real: bool) -> Any:
        if _is_flag(term):
            return self._make(z3.Z3_mk_ite, term.ast, self._numeral(1, real), self._numeral(0, real))
        return self._make(z3.Z3_mk_int2real, term.ast) if real and not term.real else term.ast

    def _sum(self, number: Linear, real: bool) -> Any:
        parts = [self._numeral(number.constant, real)] if number.constant or not number.terms else []
        for term, weight in number.terms:
            factors = [] if weight == 1 else [self._numeral(weight, real)]
            parts.append(self._join(z3.Z3_mk_mul, [*factors, self._number(term, real)]))
        return self._join(z3.Z3_mk_add, parts)

    def _within(self, subject: Term, ranges: Intervals) -> Any:
        if _is_flag(subject):
            truths = [truth for truth in (0, 1) if any(low <= truth <= high for low, high in ranges)]
            return self._join(
                z3.Z3_mk_or, [subject.ast if on else self._make(z3.Z3_mk_not, subject.ast) for on in truths]
            )
        options = []
        for low, high in ranges:
            ends = ((z3.Z3_mk_ge, low), (z3.Z3_mk_le, high))
            tests = [
                self._make(compare, subject.ast, self._numeral(end, subject.real))
                for compare, end in ends
                if abs(end) != INFINITY
            ]
            options.append(self._join(z3.Z3_mk_and, tests))
        return self._join(z3.Z3_mk_or, options)


def _is_flag(term: Term) -> bool:
    return term.low == 0 and term.high == 1 and not term.real and isinstance(term, Variable)


def _release(context: Any, solver: Any, models: list[Any]) -> None:
    for model in models:
        z3.Z3_model_dec_ref(context, model)
    z3.Z3_solver_dec_ref(context, solver)
    z3.Z3_del_context(context)
