"""Kernels that call plain functions, so that the emulator can run them.

A harness takes a record of arguments for each lane, memory for results, and some LDS. Pointers to
LDS and private memory are its own; it copies the private bytes in and out.
"""

import contextlib
import itertools
import re
from functools import partial

from wavetest import irtext
from wavetest.irtext import Function, Module, Parameter, Type

PREFIX = "harness."
LANE_BYTES = 4096
STUB_ADDRESS = 1 << 36
PRIVATE_BYTES = 256
LOCAL_BYTES = 256
PRIVATE_POINTER, LOCAL_POINTER = "ptr addrspace(5)", "ptr addrspace(3)"
GLOBAL = "ptr addrspace(1)"
KEPT_ATTRIBUTES = r"denormal-fp-math(?:-f32)?|target-features|target-cpu"


def record_type(parameters: list[Parameter]) -> Type:
    members = [parameter.type for parameter in parameters]
    return irtext.structure("{" + ", ".join(member.text for member in members) + "}", members)


def mode_attributes(module: Module, function: Function) -> str:
    """The float mode and the processor features, which caller and callee must share."""
    group = re.search(r"\) [^()]*?(#\d+)", function.parameter_text)
    listed = re.search(rf"^attributes {group[1]} = (.*)", module.text, re.M) if group else None
    return " ".join(re.findall(rf'"(?:{KEPT_ATTRIBUTES})"="[^"]*"', listed[1] if listed else ""))


def copy(to: str, source: str) -> list[str]:
    """Both are typed pointers."""
    value = f"%copy.{to.split('%')[-1]}"
    return [
        f"{value} = load volatile <{PRIVATE_BYTES // 4} x i32>, {source}, align 4",
        f"store volatile <{PRIVATE_BYTES // 4} x i32> {value}, {to}, align 4",
    ]


def kernel_for(module: Module, function: Function, cpu: str) -> str:
    parameters, result = module.parameters(function), module.result(function)
    convention = re.search(r"\b(\w+cc|amdgpu_\w+|cc ?\d+)\b", function.prefix)
    if convention and convention[0] not in ("ccc", "fastcc", "coldcc"):
        raise irtext.Unsupported("a graphics calling convention")
    record = record_type(parameters).text
    before = [
        "%lane = call i32 @llvm.amdgcn.workitem.id.x()",
        f"%out = getelementptr [{LANE_BYTES} x i8], {GLOBAL} %results, i32 %lane",
    ]
    after, arguments = [], []
    for index, parameter in enumerate(parameters):
        name, text = f"%a{index}", parameter.type.text
        lane = "0" if "inreg" in parameter.attributes else "%lane"
        if text == PRIVATE_POINTER:
            if parameter.pointee and parameter.pointee.size > PRIVATE_BYTES:
                raise irtext.Unsupported("a huge parameter")
            before += [
                f"{name} = alloca [{PRIVATE_BYTES} x i8], align 64, addrspace(5)",
                f"{name}.home = getelementptr [{PRIVATE_BYTES} x i8], "
                f"{GLOBAL} %out, i32 {index % 8 + 8}",
                *copy(f"{text} {name}", f"{GLOBAL} {name}.home"),
            ]
            after += copy(f"{GLOBAL} {name}.home", f"{text} {name}")
        elif text == LOCAL_POINTER:
            before += [f"{name} = getelementptr [{LOCAL_BYTES} x i8], {text} %local, i32 {lane}"]
        else:
            before += [
                f"{name}.at = getelementptr {record}, {GLOBAL} %records, i32 {lane}, i32 {index}",
                f"{name} = load {text}, {GLOBAL} {name}.at, align 1",
            ]
        arguments.append(f"{text}{parameter.attributes} {name}")
    extension = " ".join(re.findall(r"\b(?:signext|zeroext|inreg)\b", function.prefix))
    # Where s0 to s3 hold the scratch resource, llc's callers and callees disagree about inreg.
    inlines = (
        re.match("gfx([678]|90|9-g|10)", cpu)
        and any("inreg" in p.attributes for p in parameters)
        and not convention
    )
    call = (
        f"call {convention[0] if convention else ''} {extension} {result.text} "
        f"@{function.name}({', '.join(arguments)}) {'alwaysinline' if inlines else 'noinline'}"
    )
    if result.leaves:
        after.append(f"store {result.text} %result, {GLOBAL} %out, align 4")
    lines = [*before, f"%result = {call}" if result.text != "void" else call, *after, "ret void"]
    return (
        f'define amdgpu_kernel void @"{PREFIX}{function.name.strip(chr(34))}"({GLOBAL} %records, '
        f'{GLOBAL} %results, {LOCAL_POINTER} %local) "amdgpu-flat-work-group-size"="1,64" '
        f"{mode_attributes(module, function)} {{\n  " + "\n  ".join(lines) + "\n}\n"
    )


def stub(module: Module, declaration: re.Match[str]) -> str:
    """A body that stores the arguments, for a function that the module only declares."""
    function = Function(declaration[2], declaration[1], declaration[3], "")
    try:
        parameters, result = module.parameters(function), module.result(function)
    except irtext.Unsupported:
        return declaration[0]
    lines = [
        f"store volatile {parameter.type.text} %a{index}, {GLOBAL} "
        f"inttoptr (i64 {STUB_ADDRESS + LANE_BYTES * index} to {GLOBAL}), align 4"
        for index, parameter in enumerate(parameters)
        if parameter.type.leaves and not parameter.type.text.startswith("ptr")
    ]
    lines.append("ret void" if result.text == "void" else f"ret {result.text} zeroinitializer")
    listed = ", ".join(f"{p.type.text}{p.attributes} %a{i}" for i, p in enumerate(parameters))
    prefix = re.sub(r"\bextern_weak\b|!\w+ !\d+", "", function.prefix)
    return f"define {prefix}@{function.name}({listed}) noinline {{\n  " + "\n  ".join(lines) + "\n}"


def feed_assembly(text: str) -> str:
    """Cases mark values with assembly that is only a comment. This gives each result a loaded
    value, through a tied operand, and stores each input."""
    numbers = itertools.count()

    def place(pointer: str = GLOBAL) -> tuple[str, str]:
        number = next(numbers)
        address = STUB_ADDRESS + (1 << 28) + LANE_BYTES * number
        return f"%fed.{number}", f"{pointer} inttoptr (i64 {address} to {pointer}), align 128"

    def define(match: re.Match[str]) -> str:
        head, kind, call, constraint, rest = match.groups()
        name, address = place("ptr addrspace(4)")
        tied = f'{head}{kind}{call}"{constraint},0"({kind} {name}){rest}'
        return f"  {name} = load {kind}, {address}\n{tied}"

    def use(match: re.Match[str]) -> str:
        operands = [item for item in irtext.split_list(match[1]) if not item.startswith("ptr")]
        return match[0] + "".join(f"\n  store volatile {item}, {place()[1]}" for item in operands)

    comment = r' asm [a-z ]*"\s*(?:;[^"\\]*)?", '
    text = re.sub(
        rf'^(  \S+ = (?:tail )?call )([^{{\n]*?)({comment})"(=[vsa]|=\{{[vsa][^}}]*\}})"\(\)(.*)',
        define,
        text,
        flags=re.M,
    )
    return re.sub(rf'^  (?:tail )?call void{comment}"[^"]*"\((.*)', use, text, flags=re.M)


def close_module(module: Module) -> str:
    """Defines what the module only declares, and makes its undefined addresses real ones."""
    text = re.sub(
        rf"^declare ([^@\n]*)@(?!llvm\.)({irtext.NAME})\((.*)",
        partial(stub, module),
        module.text,
        flags=re.M,
    )

    def define(match: re.Match[str]) -> str:
        with contextlib.suppress(irtext.Unsupported):
            kind = module.read_type(match[3]).text
            return f"{match[1]}{match[2]}{kind} zeroinitializer{match[3][len(kind):]}"
        return match[0]

    text = re.sub(
        r"^(@\S+ = )external (.*addrspace\([14]\) (?:global|constant) )(.*)",
        define,
        text,
        flags=re.M,
    )
    addresses = itertools.count(STUB_ADDRESS + (1 << 24), LANE_BYTES)
    return re.sub(
        r"^( .*\b(?:load|store|atomicrmw|cmpxchg)\b.* "
        r"(ptr(?: addrspace\([14]\))?)) (?:undef|poison|null)\b",
        lambda match: f"{match[1]} inttoptr (i64 {next(addresses)} to {match[2]})",
        text,
        flags=re.M,
    )


def observe_comparisons(text: str) -> str:
    """A search stores only what it finds. This makes it store what it compares or looks up."""
    addresses = itertools.count(STUB_ADDRESS, 64)
    return re.sub(
        r"^  %\S+ = (?:icmp eq|icmp ne|lshr) ((?:i32|<\d+ x i32>) %[\w.]+), %.*",
        lambda match: f"{match[0]}\n  store volatile {match[1]}, {GLOBAL} "
        f"inttoptr (i64 {next(addresses)} to {GLOBAL})",
        re.sub(r" memory\([^)]*\)", "", text),
        flags=re.M,
    )


def define_operations(text: str) -> str:
    """Gives a value to division by zero, and to shifts, indices and conversions out of range."""
    names = (f"%pinned.{number}" for number in itertools.count())
    integer = r"(i(\d+)|<\d+ x i(\d+)>)"

    def bound(kind: str, value: int) -> str:
        return (
            f"{kind} splat ({kind.split()[-1][:-1]} {value})" if "<" in kind else f"{kind} {value}"
        )

    def limit(match: re.Match[str]) -> str:
        head, operation, kind, bits, element_bits, operand = match.groups()
        name = next(names)
        if operation in ("shl", "lshr", "ashr"):
            limited = f"urem {kind} {operand}, {bound(kind, int(bits or element_bits))[len(kind):]}"
        else:
            limited = f"call {kind} @llvm.umax({kind} {operand}, {bound(kind, 1)})"
        return f"  {name} = {limited}\n{head}{name}"

    def wrap_index(match: re.Match[str]) -> str:
        name = next(names)
        return f"  {name} = urem {match[3]} {match[4]}, {match[2]}\n{match[1]}{name}"

    value = rf"%{irtext.NAME}"
    text = re.sub(
        rf"^(  \S+ = (shl|[la]shr|[su]div|[su]rem) {integer} .*, )({value})",
        limit,
        text,
        flags=re.M,
    )
    text = re.sub(
        rf"^(  \S+ = (?:extract|insert)element <(\d+) x .*, (i\d\d) )({value})$",
        wrap_index,
        text,
        flags=re.M,
    )
    text = re.sub(r"(@llvm\.(?:ctlz|cttz|abs)\..*, i1) true", r"\1 false", text)
    return re.sub(
        rf"= (fpto[su]i) (.*) to {integer}$", r"= call \3 @llvm.\1.sat(\2)", text, flags=re.M
    )


def pin_down(text: str) -> str:
    """Takes from the compilers the freedom that undefined operands and fast math give them."""

    def pin(line: re.Match[str]) -> str:
        code, mask = line[0], ""
        if " = shufflevector " in code:
            code, separator, mask = code.rpartition(" x i32> ")
            mask = separator + re.sub(r"undef|poison", "zeroinitializer", mask)
        return re.sub(r"(?<=[ \[])(?:undef|poison)\b", "zeroinitializer", code) + mask

    text = re.sub(r"^  .*\b(?:undef|poison)\b.*", pin, text, flags=re.M)
    text = re.sub(
        r" (?:fast|afn|arcp|reassoc|contract|nsz|nnan|ninf|nsw|nuw|exact|disjoint|nneg|samesign|"
        r"nofpclass\([^)]*\))(?= |,|\))|, !(?:fpmath|range) !\d+",
        "",
        text.replace('-fp-math"="true"', '-fp-math"="false"'),
    )
    text = re.sub(r"^declare .*@llvm\.fmuladd\..*", "", text, flags=re.M)
    return irtext.print_module(
        define_operations(text.replace("@llvm.fmuladd.", "@llvm.fma.")).encode("latin-1")
    )


def add_harnesses(module: Module, functions: list[Function], cpu: str) -> str:
    """The module's text, with a kernel for each function that can have one."""
    text = feed_assembly(close_module(module))
    for function in functions:
        with contextlib.suppress(irtext.Unsupported):
            text += kernel_for(module, function, cpu)
    if not re.search(r"^declare .*@llvm\.amdgcn\.workitem\.id\.x\(", text, re.M):
        text += "declare i32 @llvm.amdgcn.workitem.id.x()\n"
    return text
