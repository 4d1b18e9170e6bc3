"""The shapes of kernel that people write, each around a random body."""

from collections.abc import Callable
from random import Random

from arithmetic import draw_body, size_of
from kernel import Kernel, Launch, multiple, side

LINES = [[8], [16], [32], [64], [64], [128], [256], [256], [512], [1024]]
TILES = [[8, 8], [16, 16], [16, 16], [32, 8], [32, 4], [64, 1], [64, 4], [4, 16], [1, 32], [32, 32]]
SCALARS = ["float"] * 5 + ["double", "double", "uint"]
ELEMENTS = [*SCALARS, "float4", "float4", "float2", "float8", "uint4", "double2"]


def buffers(element: str) -> str:
    return f"__global const {element} *x, __global const {element} *y, __global {element} *out"


def over_items(item_bytes: int, per_item: int = 1) -> Callable[[float], Launch]:
    def launch(units: float) -> Launch:
        items = multiple(units / per_item, 1024)
        count = items * per_item
        return Launch([items], {"n": count}, dict.fromkeys(["x", "y", "out"], count * item_bytes))

    return launch


def over_pixels(pixel_bytes: int, **arguments: int) -> Callable[[float], Launch]:
    def launch(units: float) -> Launch:
        width = side(units * 1.5, 2, 64)
        height = multiple(units / width, 32)
        sizes = dict.fromkeys(["x", "y", "out"], width * height * pixel_bytes)
        return Launch([width, height], {"width": width, "height": height, **arguments}, sizes)

    return launch


def elementwise(random: Random) -> Kernel:
    element = random.choice(ELEMENTS)
    body = draw_body(random, element, 60)
    work = f"{element} a = x[i], b = {random.choice(['y[i]', 'y[i]', 'out[i]', 'y[0]'])};\n    {body.text}\n    out[i] = a;"
    start = f"{random.choice(['int', 'int', 'size_t', 'uint'])} i = get_global_id(0);"
    each = random.choice([4, 16, 256])
    code, per_item = random.choice([
        (f"{start}\n    {work}", 1),
        (f"{start}\n    if (i >= n) return;\n    {work}", 1),
        (f"{start}\n    if (i < n) {{ {work} }}", 1),
        (f"for (int i = get_global_id(0); i < n; i += get_global_size(0)) {{ {work} }}", each),
        ((f"int each = n / get_global_size(0), first = get_global_id(0) * each;\n"
         f"    for (int i = first; i < first + each; i++) {{ {work} }}"), each),
    ])  # fmt: skip
    cost = body.nanoseconds + size_of(element) / 5
    return Kernel(f"int n, {buffers(element)}", code, cost, over_items(size_of(element), per_item), LINES)


def records(random: Random) -> Kernel:
    element = random.choice(SCALARS)
    fields = random.choice([2, 3, 5, 8, 16, 25])
    body = draw_body(random, element, 8)
    place = random.choice([f"i * {fields} + {{}}", "{} * n + i"])
    used = range(random.choice([1, fields // 2, fields]))
    lines = [f"b = x[{place.format(k)}];\n    {body.text}\n    out[{place.format(k)}] = a;" for k in used]
    code = f"int i = get_global_id(0);\n    {element} a = y[i], b;\n    " + "\n    ".join(lines)
    cost = body.nanoseconds * len(used) + fields
    return Kernel(f"int n, {buffers(element)}", code, cost, over_items(size_of(element) * fields), LINES)


def pixels(random: Random) -> Kernel:
    element = random.choice(ELEMENTS)
    body = draw_body(random, element, 40)
    source = random.choice(
        ["j * width + i"] * 3 + ["i * height + j", "j * width + width - 1 - i", "j / 2 * width + i / 2"]
    )
    guard = random.choice(["", "if (i >= width || j >= height) return;"])
    code = f"""int i = get_global_id(0), j = get_global_id(1);
    {guard}
    {element} a = x[{source}], b = y[{random.choice(["j * width + i", "i", "j"])}];
    {body.text}
    out[j * width + i] = a;"""
    cost = body.nanoseconds + size_of(element) / 4
    return Kernel(f"int width, int height, {buffers(element)}", code, cost, over_pixels(size_of(element)), TILES)


def window(random: Random) -> Kernel:
    element = random.choice([*SCALARS, "float4"])
    body = draw_body(random, element, 4)
    radius = random.choice([1, 1, 2, 3, 5])
    reach = random.choice([str(radius), "radius"])
    across, down = random.choice([(reach, reach), (reach, reach), (reach, "0"), ("0", reach)])
    guard, source = random.choice([
        ("", "clamp(j + v, 0, height - 1) * width + clamp(i + u, 0, width - 1)"),
        (f"if (i < {reach} || j < {reach} || i >= width - {reach} || j >= height - {reach}) return;", "(j + v) * width + i + u"),
        ("", "(j + v + height) % height * width + (i + u + width) % width"),
    ])  # fmt: skip
    code = f"""int i = get_global_id(0), j = get_global_id(1);
    {guard}
    {element} sum = 0;
    for (int v = -{down}; v <= {down}; v++)
        for (int u = -{across}; u <= {across}; u++) {{
            {element} a = x[{source}], b = y[(v + {reach}) * 16 + u + {reach}];
            {random.choice([body.text, "a *= b;"])}
            sum += a;
        }}
    out[j * width + i] = sum;"""
    taps = (2 * radius + 1) ** (2 if across == down else 1)
    cost = taps * (1 + (body.nanoseconds if body.text in code else 0))
    launch = over_pixels(size_of(element), radius=radius)
    return Kernel(f"int width, int height, int radius, {buffers(element)}", code, cost, launch, TILES)


def volume(random: Random) -> Kernel:
    element = random.choice(SCALARS)
    body = draw_body(random, element, 25)
    # Ported Fortran often gives the first id to the slowest index.
    first, second = random.choice([("i", "j"), ("i", "j"), ("j", "i"), ("k", "j")])
    third = ({"i", "j", "k"} - {first, second}).pop()
    walks = random.random() < 0.6
    along = f"for (int {third} = 0; {third} < n; {third}++)" if walks else f"int {third} = get_global_id(2);"
    code = f"""int {first} = get_global_id(0), {second} = get_global_id(1);
    {along}
    if (i > 0 && j > 0 && k > 0 && i < n - 1 && j < n - 1 && k < n - 1) {{
        int at = (k * n + j) * n + i;
        {element} a = x[at], b = (y[at - 1] + y[at + 1] + y[at - n] + y[at + n] + y[at - n * n] + y[at + n * n]) / 6;
        {body.text}
        out[at] = a;
    }}"""

    def launch(units: float) -> Launch:
        n = side(units, 3, 16)
        return Launch([n] * (2 if walks else 3), {"n": n}, dict.fromkeys(["x", "y", "out"], n**3 * size_of(element)))

    groups = [group + ([] if walks else [1]) for group in [[16, 1], [16, 4], [8, 8], [16, 16], [4, 4], [2, 16]]]
    return Kernel(f"int n, {buffers(element)}", code, body.nanoseconds + 3, launch, groups)


def rows(random: Random) -> Kernel:
    element = random.choice([*SCALARS, "float4"])
    body = draw_body(random, element, 6)
    place = random.choice(["i * length + k", "k * n + i"])
    step = random.choice(["sum += a * b;", "sum += a * b;", "out[i] += a * b;", f"{body.text} sum += a;",
                          "sum = max(sum, a * b);", f"sum = sum / 2 + a; out[{place}] = sum;"])  # fmt: skip
    code = f"""int i = get_global_id(0);
    if (i >= n) return;
    {element} sum = 0;
    for (int k = 0; k < length; k++) {{
        {element} a = x[{place}], b = y[k];
        {step}
    }}
    out[i] += sum;"""
    length = random.choice([8, 30, 100, 256, 500, 1024])

    def launch(units: float) -> Launch:
        n = multiple(units / length, 256)
        matrix = n * length * size_of(element)
        written = matrix if f"out[{place}]" in step else n * size_of(element)
        return Launch([n], {"n": n, "length": length}, {"x": matrix, "y": length * size_of(element), "out": written})

    cost = 1 + (body.nanoseconds if body.text in step else 0)
    return Kernel(f"int n, int length, {buffers(element)}", code, cost, launch, LINES[:7])


def square_matrices(element: str, step: int) -> Callable[[float], Launch]:
    def launch(units: float) -> Launch:
        n = side(units, 3, step)
        return Launch([n, n], {"n": n}, dict.fromkeys(["x", "y", "out"], n * n * size_of(element)))

    return launch


def product(random: Random) -> Kernel:
    element = random.choice(SCALARS)
    ids = random.choice(
        ["int j = get_global_id(0), i = get_global_id(1);", "int i = get_global_id(0), j = get_global_id(1);"]
    )
    left = random.choice(["x[i * n + k]", "x[i * n + k]", "x[k * n + i]"])
    right = random.choice(["y[k * n + j]", "y[k * n + j]", "y[j * n + k]"])
    term = random.choice(["a * b", "a * b", "(a - b) * (a - b)", "min(a, b)"])
    target = random.choice(["sum", "sum", "out[i * n + j]"])
    code = f"""{ids}
    {element} sum = 0;
    {random.choice(["", "if (i < n && j < n)", "#pragma unroll 4"])}
    for (int k = 0; k < n; k++) {{
        {element} a = {left}, b = {right};
        {target} += {term};
    }}
    out[i * n + j] += sum;"""
    groups = [group for group in TILES if max(group) <= 32]
    return Kernel(f"int n, {buffers(element)}", code, 0.8, square_matrices(element, 32), groups)


def tiled_product(random: Random) -> Kernel:
    element = random.choice(SCALARS)
    tile = random.choice([4, 8, 16, 16, 32])
    columns = tile + random.choice([0, 1])
    code = f"""__local {element} left[{tile}][{columns}], right[{tile}][{columns}];
    int u = get_local_id(0), v = get_local_id(1), j = get_global_id(0), i = get_global_id(1);
    {element} sum = 0;
    for (int first = 0; first < n; first += {tile}) {{
        left[v][u] = x[i * n + first + u];
        right[v][u] = y[(first + v) * n + j];
        barrier(CLK_LOCAL_MEM_FENCE);
        {random.choice(["", "#pragma unroll"])}
        for (int k = 0; k < {tile}; k++) sum += left[v][k] * {random.choice(["right[k][u]", "right[u][k]"])};
        barrier(CLK_LOCAL_MEM_FENCE);
    }}
    out[i * n + j] = sum;"""
    return Kernel(f"int n, {buffers(element)}", code, 0.8, square_matrices(element, 32), [[tile, tile]])


def tile(random: Random) -> Kernel:
    element = random.choice([*SCALARS, "float4"])
    body = draw_body(random, element, 12)
    size = random.choice([8, 16, 16, 32])
    neighbours = f"(near[v][max(u - 1, 0)] + near[v][min(u + 1, {size - 1})] + near[max(v - 1, 0)][u]) / 3"
    code = f"""__local {element} near[{size}][{size + 1}];
    int u = get_local_id(0), v = get_local_id(1), i = get_global_id(0), j = get_global_id(1);
    near[v][u] = x[j * width + i];
    barrier(CLK_LOCAL_MEM_FENCE);
    {element} a = {random.choice(["near[u][v]", neighbours])}, b = y[j * width + i];
    {body.text}
    out[j * width + i] = a;"""
    launch = over_pixels(size_of(element))
    return Kernel(f"int width, int height, {buffers(element)}", code, body.nanoseconds + 3, launch, [[size, size]])


def collective(random: Random) -> Kernel:
    element = random.choice([*SCALARS, "float4"])
    body = draw_body(random, element, 6)
    wait = "barrier(CLK_LOCAL_MEM_FENCE);"
    exchange = random.choice([
        f"for (int d = size / 2; d > 0; d >>= 1) {{ if (u < d) part[u] += part[u + d]; {wait} }}",
        f"for (int d = size / 2; d > 0; d >>= 1) {{ if (u < d) part[u] = max(part[u], part[u + d]); {wait} }}",
        f"for (int d = 1; d < size; d *= 2) {{ if (u % (2 * d) == 0) part[u] += part[u + d]; {wait} }}",
        f"for (int d = 1; d < size; d *= 2) {{ {element} t = u >= d ? part[u - d] : 0; {wait} part[u] += t; {wait} }}",
        f"for (int d = size / 2; d > 0; d >>= 1) {{ {element} t = part[u ^ d]; {wait} part[u] = part[u] - t; {wait} }}",
        f"if (u == 0) for (int k = 1; k < size; k++) part[0] += part[k];\n    {wait}",
    ])  # fmt: skip
    each = random.choice([1, 1, 8, 64])
    code = f"""__local {element} part[512];
    int u = get_local_id(0), size = get_local_size(0);
    {element} sum = 0;
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) {{
        {element} a = x[i], b = y[i];
        {body.text}
        sum += a;
    }}
    part[u] = sum;
    {wait}
    {exchange}
    {random.choice(["if (u == 0) out[get_group_id(0)] = part[0];", "out[get_global_id(0)] = part[u];"])}"""
    cost = body.nanoseconds + 1 + 8 / each
    return Kernel(f"int n, {buffers(element)}", code, cost, over_items(size_of(element), each), LINES[1:-1])


def gather(random: Random) -> Kernel:
    element = random.choice([*SCALARS, "float4"])
    body = draw_body(random, element, 8)
    width = random.choice([1, 1, 4, 12, 40])
    loop = random.choice([
        "for (int e = first[i]; e < first[i + 1]; e++)",
        "for (int e = i * width; e < (i + 1) * width; e++)",
        "for (int e = i; e < entries; e += n)",
    ])  # fmt: skip
    code = f"""int i = get_global_id(0);
    {element} sum = 0;
    {loop} {{
        {element} a = x[index[e]], b = y[e];
        {random.choice([body.text, "a *= b;"])}
        sum += a;
    }}
    out[i] = sum;"""

    def launch(units: float) -> Launch:
        n = multiple(units / width, 1024)
        values = n * size_of(element)
        sizes = {"x": values, "y": values * width, "out": values, "index": 4 * n * width, "first": 4 * (n + 1)}
        return Launch([n], {"n": n, "width": width, "entries": n * width}, sizes)

    parameters = (
        f"int n, int width, int entries, __global const int *first, __global const int *index, {buffers(element)}"
    )
    cost = 2 + (body.nanoseconds if body.text in code else 0)
    return Kernel(parameters, code, cost, launch, LINES, {"index": "index:n", "first": "offsets:entries"})


def histogram(random: Random) -> Kernel:
    body = draw_body(random, "uint", 8)
    bins = random.choice([1, 16, 256])
    wait = "barrier(CLK_LOCAL_MEM_FENCE);"
    each_bin = f"for (int k = get_local_id(0); k < {bins}; k += get_local_size(0))"
    add = random.choice(["atomic_inc(&{}[a % {}]);", "atomic_add(&{}[a % {}], b);", "atomic_max(&{}[a % {}], b);"])
    count = f"for (int i = get_global_id(0); i < n; i += get_global_size(0)) {{\n    uint a = x[i], b = y[i];\n    {body.text}\n"
    code = random.choice([
        f"{count}    {add.format('out', bins)} }}",
        (f"__local uint own[{bins}];\n    {each_bin} own[k] = 0;\n    {wait}\n    {count}    {add.format('own', bins)} }}\n"
        f"    {wait}\n    {each_bin} atomic_add(&out[k], own[k]);"),
    ])  # fmt: skip
    launch = over_items(4, random.choice([1, 16]))
    return Kernel(f"int n, {buffers('uint')}", code, body.nanoseconds + 10, launch, LINES[2:-1])


def iteration(random: Random) -> Kernel:
    element = random.choice(ELEMENTS)
    body = draw_body(random, element, 20)
    steps = random.choice([4, 10, 32, 100, 300])
    bound = random.choice([str(steps), "steps", "steps", "steps / 2 + i % steps"])
    other = random.choice(["", "", "b = y[k];", "b = table[k & 7];"])
    code = f"""int i = get_global_id(0);
    {element} a = x[i], b = y[i];
    for (int k = 0; k < {bound}; k++) {{
        {other}
        {body.text}
    }}
    out[i] = a;"""

    def launch(units: float) -> Launch:
        n = multiple(units / steps, 512)
        return Launch([n], {"steps": steps}, dict.fromkeys(["x", "y", "out"], n * size_of(element)))

    values = ", ".join(f"({element})({k + 1 if 'uint' in element else 0.5 + k / 16})" for k in range(8))
    table = f"__constant {element} table[8] = {{{values}}};\n" if "table" in other else ""
    return Kernel(f"int steps, {buffers(element)}", code, body.nanoseconds + 1, launch, LINES[:-1], preamble=table)


def all_pairs(random: Random) -> Kernel:
    element = random.choice(["float", "float", "double", "float4"])
    body = draw_body(random, element, 12)
    wait = "barrier(CLK_LOCAL_MEM_FENCE);"
    pair = f"{element} a = own;\n        {body.text}\n        sum += a;"
    loop = random.choice([
        f"for (int k = 0; k < n; k++) {{ {element} b = y[k];\n        {pair} }}",
        f"for (int k = 0; k < n; k++) if (k != i) {{ {element} b = y[k];\n        {pair} }}",
        f"for (int k = 0; k < i; k++) {{ {element} b = y[k];\n        {pair} }}",
        (f"__local {element} near[128];\n    for (int first = 0; first < n; first += get_local_size(0)) {{\n"
        f"    near[get_local_id(0)] = y[first + get_local_id(0)];\n    {wait}\n"
        f"    for (int k = 0; k < get_local_size(0); k++) {{ {element} b = near[k];\n        {pair} }}\n    {wait} }}"),
    ])  # fmt: skip
    code = f"int i = get_global_id(0);\n    {element} own = x[i], sum = 0;\n    {loop}\n    out[i] = sum;"

    def launch(units: float) -> Launch:
        n = side(units, 2, 128)
        return Launch([n], {"n": n}, dict.fromkeys(["x", "y", "out"], n * size_of(element)))

    return Kernel(f"int n, {buffers(element)}", code, body.nanoseconds + 0.5, launch, LINES[:6])


def private_array(random: Random) -> Kernel:
    element = random.choice(SCALARS)
    body = draw_body(random, element, 4)
    size = random.choice([4, 5, 9, 16, 25])
    pairs = f"for (int j = 0; j < {size}; j++) for (int k = 0; k < j; k++)"
    use = random.choice([
        f"{pairs} {{ {element} low = min(own[j], own[k]); own[j] = max(own[j], own[k]); own[k] = low; }}",
        f"{pairs} if (own[k] > own[j]) {{ {element} kept = own[j]; own[j] = own[k]; own[k] = kept; }}",
        f"{pairs} {{ {element} a = own[j], b = own[k];\n    {body.text}\n    own[j] = a; }}",
        f"{pairs} own[(int)(own[k] * 3) & 3] = own[j];",
    ])  # fmt: skip
    place = random.choice([f"i * {size} + k", "k * n + i"])
    code = f"""int i = get_global_id(0);
    {element} own[{size}];
    for (int k = 0; k < {size}; k++) own[k] = x[{place}];
    {use}
    for (int k = 0; k < {size}; k++) out[{place}] = own[k] + y[k];"""
    cost = size + size * size / 2 * (body.nanoseconds if body.text in use else 0.7)
    return Kernel(f"int n, {buffers(element)}", code, cost, over_items(size_of(element) * size), LINES)


def butterfly(random: Random) -> Kernel:
    element = random.choice([*SCALARS, "float2"])
    body = draw_body(random, element, 10)
    span = random.choice([1, 8, 512])
    index = random.choice(["(t / span) * 2 * span + t % span", "((t & ~(span - 1)) << 1) | (t & (span - 1))"])
    step = random.choice([
        f"{body.text}\n    out[i] = a + b;\n    out[i + span] = a - b;",
        "out[i] = min(a, b);\n    out[i + span] = max(a, b);",
    ])  # fmt: skip
    code = f"int t = get_global_id(0), i = {index};\n    {element} a = x[i], b = x[i + span];\n    {step}"

    def launch(units: float) -> Launch:
        n = multiple(units, 1024)
        return Launch([n], {"span": span}, dict.fromkeys(["x", "out"], 2 * n * size_of(element)))

    parameters = f"int span, __global const {element} *x, __global {element} *out"
    return Kernel(parameters, code, 2 + (body.nanoseconds if body.text in step else 0), launch, LINES)


def bytes_of_pixels(random: Random) -> Kernel:
    stored, width = random.choice([("uchar", 1), ("ushort", 2), ("uchar4", 4), ("short2", 4)])
    lanes = stored.lstrip("abcdefghijklmnopqrstuvwxyz")
    body = draw_body(random, f"float{lanes}", 20)
    code = f"""int i = get_global_id(0), j = get_global_id(1);
    if (i >= width || j >= height) return;
    float{lanes} a = convert_float{lanes}(x[j * width + i]) / 256.0f, b = convert_float{lanes}(y[j * width + i]) / 256.0f;
    {body.text}
    out[j * width + i] = convert_{stored}{random.choice(["", "_sat", "_sat_rte"])}(a * 100.0f);"""
    return Kernel(f"int width, int height, {buffers(stored)}", code, body.nanoseconds + 1.5, over_pixels(width), TILES)


# Each family with its weight in the draw.
FAMILIES: list[tuple[Callable[[Random], Kernel], int]] = [
    (elementwise, 14), (records, 5), (pixels, 9), (window, 9), (volume, 7), (rows, 9), (product, 5), (tiled_product, 3),
    (tile, 3), (collective, 8), (gather, 5), (histogram, 3), (iteration, 8), (all_pairs, 5), (private_array, 4),
    (butterfly, 3), (bytes_of_pixels, 3),
]  # fmt: skip
