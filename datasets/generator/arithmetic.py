"""Random straight-line code, whose values stay in a range where no math function takes a slow path."""

from dataclasses import dataclass
from random import Random

# Each statement comes with its rough cost in nanoseconds, which only sizes the launches.
FLOAT_STATEMENTS: dict[str, tuple[float, list[str]]] = {
    "plain": (0.4, ["{r} = {a} * 0.6{f} + {b} * 0.4{f};", "{r} = {a} * {b} + 0.1{f};", "{r} = 0.5{f} * ({a} + {b});",
                    "{r} = mad({a}, {b}, ({t})0.05{f});", "{r} = 1.0{f} - {a} * {b};"]),
    "choice": (0.5, ["{r} = fmin({a}, {b});", "{r} = fmax({a} * 0.9{f}, {b});", "{r} = {a} > {b} ? {a} : 0.9{f} * {b};",
                     "{r} = clamp({a} + {b}, ({t})0.2{f}, ({t})0.9{f});", "{r} = fabs({a} - {b});",
                     "{r} = floor({a} * 8.0{f}) * 0.1{f};", "{r} = mix({a}, {b}, ({t})0.3{f});"]),
    "division": (1.5, ["{r} = {a} / (1.0{f} + {b});", "{r} = sqrt(fabs({a}));", "{r} = rsqrt(1.0{f} + {a} * {b});"]),
    "exponential": (8.0, ["{r} = exp(-{a});", "{r} = log(1.0{f} + fabs({a}));", "{r} = exp2(-{a});"]),
    "trigonometry": (10.0, ["{r} = sin({a});", "{r} = cos({a} + {b}) * 0.5{f} + 0.5{f};"]),
    "long": (25.0, ["{r} = pow(fabs({a}) + 0.01{f}, {b});", "{r} = tanh({a});", "{r} = 0.6{f} * atan2({a}, {b});",
                    "{r} = erf({a});", "{r} = 0.5{f} * hypot({a}, {b});", "{r} = fmod({a} * 3.0{f}, {b} + 0.1{f});",
                    "{r} = cbrt({a});", "{r} = 0.6{f} * acos({a} * 0.5{f});"]),
    "native": (5.0, ["{r} = native_exp(-{a});", "{r} = native_sin({a});", "{r} = native_recip(1.0f + {a});",
                     "{r} = native_sqrt(fabs({a}));", "{r} = native_log(1.0f + fabs({a}));"]),
}  # fmt: skip
INTEGER_STATEMENTS: dict[str, tuple[float, list[str]]] = {
    "plain": (0.4, ["{r} = {a} * 2654435761u + {b};", "{r} = ({a} >> 7) ^ {b};", "{r} = ({a} << 3) + ({b} & 1023u);",
                    "{r} = rotate({a}, ({t})13u) ^ {b};", "{r} = ({a} & {b}) | (~{a} & 0x5bd1e995u);"]),
    "choice": (0.5, ["{r} = min({a}, {b}) + 1u;", "{r} = popcount({a}) + {b};", "{r} = mul_hi({a}, {b}) + {a};"]),
    "division": (3.0, ["{r} = {a} % ({b} | 3u);", "{r} = {a} / 37u + {b};", "{r} = {a} / (({b} & 255u) + 1u);"]),
}  # fmt: skip
VARIABLES = ["p", "q", "r", "s"]


@dataclass
class Body:
    """Statements that turn the variables `a` and `b` into a new `a`."""

    text: str
    nanoseconds: float


def size_of(element: str) -> int:
    scalar = element.rstrip("0123456789")
    return {"float": 4, "double": 8, "uint": 4}[scalar] * lanes_of(element)


def lanes_of(element: str) -> int:
    return int(element.lstrip("abcdefghijklmnopqrstuvwxyz") or 1)


def draw_body(random: Random, element: str, longest: int) -> Body:
    """Half of all bodies are plain arithmetic, as in real kernels."""
    statements = INTEGER_STATEMENTS if element.startswith("uint") else FLOAT_STATEMENTS
    special = [kind for kind in statements if kind != "plain" and (kind != "native" or element.startswith("float"))]
    kinds = ["plain"] * random.choice([1, 3, 8]) + random.sample(special, random.choice([0, 0, 0, 1, 1, 2]))
    variables = VARIABLES[: random.choice([1, 2, 4])]
    suffix = "f" if element.startswith("float") else ""
    lines = [f"{element} {name} = {'ab'[index % 2]};" for index, name in enumerate(variables)]
    nanoseconds = 0.3
    for index in range(round(longest ** random.random())):
        cost, templates = statements[random.choice(kinds)]
        result = variables[index % len(variables)]
        other = random.choice([name for name in [*variables, "a", "b"] if name != result])
        line = random.choice(templates).format(r=result, a=result, b=other, f=suffix, t=element)
        if lanes_of(element) == 1 and random.random() < 0.04:
            condition = "b & 4u" if element == "uint" else f"b > {random.choice([0.55, 0.75, 0.97])}{suffix}"
            line = f"if ({condition}) {line}"
        lines.append(line)
        nanoseconds += cost * lanes_of(element) ** 0.5
    scale = "" if element.startswith("uint") or len(variables) == 1 else f" * {1 / len(variables)}{suffix}"
    lines.append(f"a = ({' + '.join(variables)}){scale};")
    return Body("{ " + "\n      ".join(lines) + " }", nanoseconds)
