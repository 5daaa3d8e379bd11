"""Jinja's sandbox with bounds on time and size. Each step is estimated before it is taken, and measured after."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import GeneratorType
from typing import Any

import jinja2
from jinja2 import nodes
from jinja2.compiler import CodeGenerator, Frame
from jinja2.environment import TemplateModule
from jinja2.exceptions import SecurityError
from jinja2.filters import make_attrgetter
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from purecore.runtime.templates.estimates import Estimate, Estimates
from purecore.runtime.templates.folders import Unrenderable
from purecore.runtime.templates.memory import ITEM, Buffer, Memory, refuse_past_limit

# No template can spell this name.
_CHECKED = "the check"
# These work out `value % n`, which formats a value that is text.
_REMAINDER_TESTS = ("odd", "even", "divisibleby")


class _Generator(CodeGenerator):
    """Has the environment check what Jinja would make with no call: literals, slices, `~` and captured output."""

    def _checking(self, visit: Callable[[Any, Frame], None], node: nodes.Expr, frame: Frame) -> None:
        self.write("environment.checked(")
        visit(node, frame)
        self.write(")")

    def visit_List(self, node: nodes.List, frame: Frame) -> None:
        self._checking(super().visit_List, node, frame)

    def visit_Dict(self, node: nodes.Dict, frame: Frame) -> None:
        self._checking(super().visit_Dict, node, frame)

    def visit_Tuple(self, node: nodes.Tuple, frame: Frame) -> None:
        if node.ctx == "load":
            self._checking(super().visit_Tuple, node, frame)
        else:
            super().visit_Tuple(node, frame)

    def visit_Getitem(self, node: nodes.Getitem, frame: Frame) -> None:
        if isinstance(node.arg, nodes.Slice):
            self._checking(super().visit_Getitem, node, frame)
        else:
            super().visit_Getitem(node, frame)

    def visit_Concat(self, node: nodes.Concat, frame: Frame) -> None:
        escapes = frame.eval_ctx.autoescape and not frame.eval_ctx.volatile
        self.write(f"environment.joined({'markup_join' if escapes else 'str_join'}, (")
        for part in node.nodes:
            self.visit(part, frame)
            self.write(", ")
        self.write("))")

    def visit_Output(self, node: nodes.Output, frame: Frame) -> None:
        # Jinja would make all the pieces before it writes the first.
        for piece in node.nodes:
            super().visit_Output(nodes.Output([piece], lineno=piece.lineno), frame)

    def buffer(self, frame: Frame) -> None:
        frame.buffer = self.temporary_identifier()
        self.writeline(f"{frame.buffer} = environment.buffer()")


class _Template(jinja2.Template):
    environment: BoundedEnvironment

    def make_module(
        self, vars: dict[str, Any] | None = None, shared: bool = False, locals: Mapping[str, Any] | None = None
    ) -> TemplateModule:
        """A template that is imported is rendered too."""
        context = self.new_context(vars, shared, locals)
        return TemplateModule(self, context, [self.environment.concat(self.root_render_func(context))])


class BoundedEnvironment(ImmutableSandboxedEnvironment):
    """A template can call only what has an estimate. What is too large raises `OverflowError`."""

    code_generator_class = _Generator
    template_class = _Template
    intercepted_binops = frozenset(("+", "-", "*", "/", "//", "%", "**"))

    def __init__(self, seconds: float, **options: Any) -> None:
        # Jinja runs nothing on constants, as it compiles, that takes the context. So every filter here takes it.
        super().__init__(finalize=jinja2.pass_context(lambda context, value: self._printed(context, value)), **options)
        self._seconds = self._deadline = seconds
        self._memory = Memory()
        self._estimates = Estimates(self, self._memory)
        self.filters = {name: self._filter(name, estimate) for name, estimate in self._estimates.filters.items()}
        self.filters[_CHECKED] = jinja2.pass_context(lambda context, value: self.checked(value))
        tests: dict[str, Any] = self.tests
        tests |= {name: self._remainder_test(tests[name]) for name in _REMAINDER_TESTS}
        self.start()

    def start(self) -> None:
        """Give a new rendering all of its time and memory."""
        self._deadline = time.monotonic() + self._seconds
        self._memory.clear()

    def checked(self, value: Any, size: int | None = None) -> Any:
        if time.monotonic() > self._deadline:
            raise Unrenderable("timeout", f"rendering takes more than {self._seconds:g} s")
        self._memory.admit(value, size)
        return value

    def buffer(self) -> Buffer:
        return Buffer(self._memory)

    def concat(self, pieces: Iterable[str]) -> str:
        text = "".join(pieces if isinstance(pieces, Buffer) else Buffer(self._memory, pieces))
        self._memory.admit(text)
        return text

    def joined(self, join: Callable[[Iterable[Any]], str], parts: tuple[Any, ...]) -> Any:
        has_markup = any(hasattr(part, "__html__") for part in parts)
        refuse_past_limit(sum(map(self._estimates.escaped if has_markup else self._memory.size, parts)))
        return self.checked(join(parts))

    def _printed(self, context: Context, value: Any) -> Any:
        if not (isinstance(value, str) and len(value) < ITEM**3):
            refuse_past_limit((self._estimates.escaped if context.eval_ctx.autoescape else self._memory.size)(value))
        return value

    def _parse(self, source: str, name: str | None, filename: str | None) -> nodes.Template:
        tree = super()._parse(source, name, filename)
        # Only loops and calls repeat.
        for loop in list(tree.find_all(nodes.For)):
            tick = self._through(_CHECKED, nodes.Const(None, lineno=loop.lineno))
            loop.body.insert(0, nodes.ExprStmt(tick, lineno=loop.lineno))
            loop.test = loop.test and self._through(_CHECKED, loop.test)
        # `f(*text)` makes an item of each character.
        for call in list(tree.find_all((nodes.Call, nodes.Filter, nodes.Test))):
            assert isinstance(call, nodes.Call | nodes.Filter | nodes.Test)
            call.dyn_args = call.dyn_args and self._through("list", call.dyn_args)
        return tree

    def _through(self, name: str, value: nodes.Node) -> nodes.Filter:
        return nodes.Filter(value, name, [], [], None, None, lineno=value.lineno, environment=self)

    def _filter(self, name: str, estimate: Estimate) -> Callable[..., Any]:
        original: Callable[..., Any] = self.filters[name]
        wants = getattr(getattr(original, "jinja_pass_arg", None), "name", "")

        @jinja2.pass_context
        def bounded(context: Context, value: Any, /, *arguments: Any, **named: Any) -> Any:
            if name in ("join", "sort") and isinstance(value, Iterator | range):
                value = list(self._counted(value))
            if name == "join":
                value, arguments, named = self._picked(value, *arguments, **named)
            for each in (value, *arguments, *named.values()):
                self.checked(each)
            refuse_past_limit(estimate(value, *arguments, **named), f"the result of `{name}` is too large")
            passed = {"context": context, "eval_context": context.eval_ctx, "environment": self}
            first = [passed[wants]] if wants in passed else []
            result = original(*first, value, *arguments, **named)
            is_lazy = isinstance(result, GeneratorType) and result is not value
            return self.checked(self._counted(result) if is_lazy else result)

        return bounded

    def _picked(self, value: Any, d: Any = "", attribute: Any = None) -> tuple[Any, tuple[Any, ...], dict[str, Any]]:
        """The arguments of `join`, with the attribute of each item in place of the item."""
        if attribute is not None:
            value = list(self._counted(map(make_attrgetter(self, attribute), value)))
        return value, (d,), {}

    def _counted(self, items: Iterable[Any]) -> Iterator[Any]:
        """Items that come one by one may all be kept, so they count as a list."""
        size = 0
        for item in items:
            size += ITEM + self._memory.size(item)
            refuse_past_limit(size)
            yield self.checked(item)

    def _remainder_test(self, original: Callable[..., Any]) -> Callable[..., Any]:
        def bounded(value: Any, *arguments: Any, **named: Any) -> Any:
            size = self._estimates.percent(value, *arguments, *named.values())
            refuse_past_limit(size, "the result of `%` is too large")
            return original(value, *arguments, **named)

        return bounded

    def call(self, context: Context, function: Any, /, *arguments: Any, **named: Any) -> Any:
        # Jinja adds the variables of the loop and of the block to the arguments, and takes them out again.
        given = {key: value for key, value in named.items() if key not in ("_loop_vars", "_block_vars")}
        name = getattr(function, "__name__", "")
        if name == "join":
            arguments = tuple(list(self._counted(each)) if isinstance(each, Iterator) else each for each in arguments)
        for value in (function, *arguments, *given.values()):
            self.checked(value)
        if (size := self._estimates.of_call(function, arguments, given)) is None:
            raise SecurityError(f"it is unsafe to call `{name}` in a template")
        refuse_past_limit(size, f"the result of `{name.replace('generate_lorem_ipsum', 'lipsum')}` is too large")
        return self.checked(super().call(context, function, *arguments, **named))

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        size = None
        if operator == "+" and isinstance(left, str | bytes | list | tuple):
            refuse_past_limit(self._memory.size(left) + self._memory.size(right))
            # A list that grows by an item at a time is not measured again from its start.
            first, second = self._memory.fixed_size(left), self._memory.fixed_size(right)
            size = (
                first + second if isinstance(left, list | tuple) and first is not None and second is not None else None
            )
        refuse_past_limit(
            self._estimates.of_operator(operator, left, right), f"the result of `{operator}` is too large"
        )
        return self.checked(super().call_binop(context, operator, left, right), size)
