/* Bad input gets an error that says where and why, and limits hold without deep recursion. */
#include "read/read.h"

#include <stdlib.h>

#include "expect.h"

#define BODY(text) "define void @f(i32 %x, float %y, ptr %p, i1 %c) {\n" text "\n}"

static const struct {
    const char *input, *message;
} cases[] = {
    {"", NULL},
    {"\xef\xbb\xbf; a byte order mark\r\n@a = global i8 0\r\n", NULL},
    {"/* a comment */ @a = global i8 0 ; without a line's end", NULL},
    {"\xff\xfe@", "error: the input is UTF-16"},
    {"\177ELF", "this is an object file"},
    {"!<arch>\n", "this is an archive"},
    {"\x1f\x8b", "compressed"},
    {"/* saxpy */\n// more\n#include <hip/hip_runtime.h>\n", "OpenCL or HIP source"},
    {"kernel void k() {}", "OpenCL or HIP source"},
    {"// a comment\nuint f();", "this is not LLVM IR"},
    {"; a comment\n\t.text\n", "this is assembly"},
    {"module attributes {}", "this is MLIR"},
    {"@a = global i8 0\n\1", "2:1: error: unexpected byte 0x01"},
    {"; a lone CR ends a line too\r@a = global i8 0 ; x\r@b = global ptr @a", NULL},
    {"target triple = \"x86_64-linux\"", "1:17: error: this IR is for 'x86_64-linux'"},
    {"target datalayout = \"e-po3:32:32\"", "null pointers are all ones"},
    {"define ghccc void @f() { ret void }", "1:8: error: the calling convention 'ghccc'"},
    {"declare void @f(ptr inalloca(i8))", "the attribute 'inalloca' is not supported"},
    {"--- |\n", "LLVM's machine IR"},
    {"BC\xc0\xde", "corrupt bitcode"},
    {"@a = global [2 x i8] c\"a", "1:23: error: this string does not end"},
    {"@a = global i8 0\n@a = global i8 0", "2:1: error: '@a' is defined twice"},
    {"@a = global ptr @b", "1:17: error: '@b' is not defined"},
    {"@a = global float 0x3FB999999999999A", "1:19: error: expected a constant that fits 'float'"},
    {"@a = global half 70000.0", "expected a constant that fits 'half', not '70000.0'"},
    {"@a = global float +snan(0x0)", "a constant that fits 'float'"},
    {"@a = global [2 x i8] [i8 1]", "1:1: error: a constant's members do not fit"},
    {"@a = global i0 0", "1:13: error: an integer type must have"},
    {"@a = global <0 x i8> undef", "1:13: error: a vector must have"},
    {"@a = global <vscale x 2 x i8> undef", "scalable vectors are not supported"},
    {"@a = global [281474976710656 x i8] undef", "larger than 2^47 bytes"},
    {"@a = global {i8, [99999999999 x i8]} {i8 1, [99999999999 x i8] undef}", "hold more than"},
    {"@a = global i8 0, align 3", "an alignment must be a power of two"},
    {"declare internal void @f()", "1:23: error: 'f' cannot have this linkage"},
    {"; wavec dump after read\n" BODY("store i64 @llvm.trap, ptr %p"), "can only be called"},
    {"@a = thread_local global i8 0", "thread-local variables are not supported"},
    {"%t = type {%t}\n@a = global %t undef", "2:1: error: the type '{opaque}' has no size"},
    {"@a = global %t undef", "1:13: error: '%t' is not a type"},
    {"@a = alias i8, ptr @b\n@b = alias i8, ptr @a", "does not lead to a definition"},
    {"!a = !{!0}", "1:8: error: '!0' is not defined"},
    {"attributes #0 = { 7 }", "1:19: error: expected an attribute, not '7'"},
    {"define amdgpu_kernel i32 @k() { ret i32 0 }", "1:26: error: the kernel 'k' must return void"},
    {"define void @f() {\n  ret void", "3:1: error: expected an instruction, but the input ends"},
    {BODY(""), "3:1: error: expected an instruction, not '}'"},
    {BODY("%a = ad i32 %x, 1"), "2:6: error: expected an instruction, not 'ad'"},
    {BODY("%a = add i32 %x 1"), "2:17: error: expected ',', not '1'"},
    {BODY("%a = add i32 %x, %y"), "2:18: error: '%y' has the type 'float', not 'i32'"},
    {BODY("%a = add float %y, %y"), "2:1: error: invalid 'add': it takes two integers"},
    {BODY("%a = add i32 %x, %b\nret void"), "2:18: error: '%b' is not defined"},
    {BODY("%a = add i32 %x, %b\n%b = fneg float %y"),
     "3:1: error: this value has the type 'float'"},
    {BODY("%x = add i32 1, 1"), "2:1: error: '%x' is defined twice"},
    {BODY("%5 = add i32 1, 1\n%4 = add i32 1, 1"), "3:1: error: this must be numbered 6"},
    {BODY("%a = store i32 1, ptr %p"), "without a result cannot have a name"},
    {BODY("%a = zext i32 %x to i8"), "invalid 'zext'"},
    {BODY("%a = bitcast ptr %p to i64"), "invalid 'bitcast'"},
    {BODY("%a = load i32, i32 %x"), "the address must be a pointer"},
    {BODY("%a = load [9999999 x i8], ptr %p"), "a value may have at most"},
    {BODY("%a = load atomic i32, ptr %p release, align 4"), "cannot have this ordering"},
    {BODY("%a = atomicrmw fadd ptr %p, i32 1 monotonic"), "the value must be a float"},
    {BODY("fence syncscope(\"planet\") acquire"), "no synchronization scope 'planet'"},
    {BODY("%a = alloca i32, addrspace(1)"), "an alloca must be in addrspace(5)"},
    {BODY("%a = getelementptr {i8}, ptr %p, i32 0, i32 1"), "'{i8}' has no such member"},
    {BODY("%a = getelementptr {i8}, ptr %p, i32 0, i32 %x"), "index must be a constant"},
    {BODY("%a = extractvalue {i8} undef, 0, 0"), "'i8' has no member 0"},
    {BODY("%a = shufflevector <1 x i8> undef, <1 x i8> undef, <1 x i32> <i32 2>"), "out of range"},
    {BODY("ret i32 %x"), "the function's result type"},
    {BODY("br i32 %x, label %a, label %a"), "the condition must be an i1"},
    {BODY("br label %nowhere"), "2:10: error: '%nowhere' is not defined"},
    {BODY("a: br label %a"), "the entry block cannot be the target"},
    {BODY("switch i32 %x, label %a [i32 1, label %a i32 1, label %a]"), "the same value"},
    {BODY("br label %a\na: %v = phi i32 [1, %a]\nret void"), "3:4: error: in function 'f': a phi"},
    {BODY("br i1 %c, label %a, label %a\na: %v = phi i32 [1, %0], [2, %0]\nret void"),
     "a phi needs"},
    {BODY("%a = add i32 %a, 1\nret void"), "2:1: error: in function 'f': the definition"},
    {BODY("br i1 %c, label %a, label %b\na: %v = add i32 1, 1\nbr label %b\n"
          "b: store i32 %v, ptr %p\nret void"),
     "5:4: error: in function 'f': the definition of an operand of 'store' does not dominate"},
    {BODY("call void @g()"), "2:11: error: '@g' is not defined"},
    {BODY("call void (i32) %p(float %y)"), "an argument has the wrong type"},
    {BODY("call void @llvm.no.such.thing()"),
     "the intrinsic 'llvm.no.such.thing' is not supported"},
    {BODY("call float @llvm.sqrt.more(float %y)"), "'llvm.sqrt.more' is not supported"},
    {BODY("call i32 @llvm.smin.i32(i32 %x)"), "the wrong number of operands"},
    {BODY("call i32 @llvm.ctlz.i32(i32 %x, i1 %c)"), "must be a constant"},
    {BODY("call i32 @llvm.uadd.with.overflow.i32(i32 %x, i32 %x)"), "the wrong type"},
    {BODY("call i32 @llvm.AMDGPU.bfi(i32 %x, i32 %x)"),
     "'llvm.AMDGPU.bfi' is called with the wrong"},
    {BODY("call i32 @llvm.AMDGPU.bfm(float %y, i32 %x)"), "it takes two integers"},
    {BODY("call i32 @llvm.vp.add.i32(i32 %x)"), "is called with the wrong types"},
    {BODY("%a = load ptr %p"), "expected ',', or a typed pointer"},
    {BODY("store ptr @llvm.trap, ptr %p"), "can only be called"},
    {BODY("indirectbr ptr %p, []"), "the instruction 'indirectbr' is not supported"},
    {BODY("%a = slice i16 of (i32 %x)"), "expected an instruction, not 'slice'"},
    {"; wavec dump after legalize\n" BODY("%a = slice i16 of (i32 %x), imm 16\nret void"), NULL},
    {"; wavec dump after legalize\n" BODY("%a = slice i16 of (i32 %x), imm 32\nret void"),
     "3:1: error: in function 'f': invalid '%4 = slice i16 of (i32 %0), imm 32'"},
};

static void read_input(Context *context, void *input) {
    read_module(context, *(Str *)input);
}

/* The input is copied so that a sanitizer sees any read past its end. */
static bool gives(const char *text, size_t length, const char *message) {
    char *copy = malloc(length + !length);
    Str input = {memcpy(copy, text, length), length};
    Context context = {.file = "in"};
    bool is_read = context_try(&context, read_input, &input);
    bool as_expected = message ? !is_read && strstr(context.messages, message) : is_read;
    if (!as_expected)
        fprintf(stderr, "%.*s\ngives: %s\n", (int)MIN(length, 200), text,
                is_read ? "no error" : context.messages);
    free(context.messages);
    context_release(&context);
    free(copy);
    return as_expected;
}

/* `head`, then `line` for 0, 1, ... with that number and the next, then `tail`. */
static bool repeated(const char *head, const char *line, unsigned count, const char *tail,
                     const char *message) {
    Context context = {0};
    Buffer text = {.arena = arena_create(&context)};
    buffer_text(&text, head);
    for (unsigned i = 0; i < count; i++)
        for (const char *at = line; *at; at++)
            if (*at == '0' || *at == '1')
                buffer_decimal(&text, i + (*at == '1'));
            else
                buffer_char(&text, *at);
    buffer_text(&text, tail);
    bool as_expected = gives(text.at, text.length, message);
    context_release(&context);
    return as_expected;
}

int main(void) {
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        EXPECT(gives(cases[i].input, strlen(cases[i].input), cases[i].message));
    EXPECT(repeated("@a = global ", "{", 100000, "", "levels deep"));
    EXPECT(repeated("@a = global ptr ", "bitcast (ptr ", 100000, "", "levels deep"));
    EXPECT(repeated("!a = ", "!{", 100000, "", "levels deep"));
    EXPECT(repeated("%t0 = type {}\n", "%t1 = type {%t0}\n", 1000, "", "levels deep"));
    EXPECT(repeated("%t0 = type {}\n", "%t1 = type {%t0, %t0}\n", 60, "", "parts"));
    EXPECT(repeated("", "!0 = !{!1}\n", 100000, "!100000 = !{}", NULL));
    EXPECT(repeated("define void @f() {\n", "b0: br label %b1\n", 100000, "b100000: ret void }",
                    NULL));
    return expect_failures != 0;
}
