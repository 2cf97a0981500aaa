/* The HTML report: a table of all functions, and for each a plot of register pressure above its
 * listing. The page needs no other file. All text from the input goes through report_escape, and
 * none into the script or into an attribute. */
#include "gcn/report/parts.h"

enum { PLOT_WIDTH = 1000, PLOT_HEIGHT = 160, MARK_HEIGHT = 12, LONGEST_QUOTE = 200 };
enum { MARK_WAIT, MARK_SPILL, MARK_RELOAD, MARK_COUNT, MARK_NONE = MARK_COUNT };

static const char mark_names[MARK_COUNT][8] = {"wait", "spill", "reload"};
static const char bank_names[BANK_COUNT][8] = {"sgpr", "vgpr", "agpr"};

static const char style[] =
    ":root{color-scheme:light dark;--vgpr:#2a78d6;--sgpr:#1b9e77;--agpr:#9a5bd0;--wait:#8a8a8a;"
    "--spill:#d93025;--reload:#e08a00;--line:#8884}"
    "body{font:14px system-ui,sans-serif;margin:1.5em auto;padding:0 1em;max-width:80em}"
    "h1,h2,td:first-child{overflow-wrap:anywhere}h1{font-size:1.4em}h2{font-size:1.1em;margin:2em "
    "0 0}"
    "table{border-collapse:collapse}td,th{padding:.25em .7em;text-align:right;"
    "border-bottom:1px solid var(--line)}td:first-child,th:first-child{text-align:left}"
    "p{margin:.4em 0}p span{margin-right:1.2em;color:var(--c);white-space:nowrap}"
    "svg{display:block;width:100%;cursor:crosshair}text{font-size:10px;fill:currentColor}"
    "path{fill:none;stroke:var(--c,var(--line));stroke-width:1.5;stroke-linejoin:round}"
    "rect{fill:#8882}.vgpr{--c:var(--vgpr)}.sgpr{--c:var(--sgpr)}.agpr{--c:var(--agpr)}"
    ".wait{--c:var(--wait)}.spill{--c:var(--spill)}.reload{--c:var(--reload)}"
    "pre{max-height:26em;overflow:auto;margin:.5em 0;border:1px solid var(--line);font-size:12px;"
    "content-visibility:auto;contain-intrinsic-size:auto 26em}"
    "pre>*{display:block;font:inherit;padding:0 .6em;scroll-margin:8em 0}"
    "pre>i{margin-top:.4em;color:var(--vgpr)}pre>b{font-weight:bold}"
    "code[class]{background:color-mix(in srgb,var(--c) 22%,transparent)}"
    "#here{outline:2px solid var(--vgpr);outline-offset:-2px}";

/* A click on a plot shows the instruction there. */
static const char script[] =
    "for(const plot of document.querySelectorAll('svg'))plot.onclick=event=>{"
    "const rows=plot.nextElementSibling.querySelectorAll('code');"
    "const x=new DOMPoint(event.clientX,event.clientY)"
    ".matrixTransform(plot.getScreenCTM().inverse()).x;"
    "const row=rows[Math.max(0,Math.min(rows.length-1,Math.floor(x/1000*rows.length)))];"
    "document.getElementById('here')?.removeAttribute('id');"
    "row.id='here';row.scrollIntoView({block:'nearest'})}";

typedef struct Page {
    Buffer rows, sections;
    Sources *sources;
    uint32_t count;
    const char *processor;
} Page;

/* One function on its way into the page. */
typedef struct Chart {
    const MFunction *function;
    Buffer *out;
    uint32_t count, columns;
    const Pressure *pressure;
    uint8_t *marks;
    uint32_t mark_counts[MARK_COUNT];
    unsigned peaks[BANK_COUNT], top;
} Chart;

static uint8_t mark_of(const CodeInst *code) {
    if (code->flags & (CODE_SPILL | CODE_RELOAD))
        return code->flags & CODE_SPILL ? MARK_SPILL : MARK_RELOAD;
    bool is_wait = code->kind == CODE_PLAIN &&
                   str_starts_with(str_of(isa_info(code->inst.op)->name), "s_wait");
    return is_wait ? MARK_WAIT : MARK_NONE;
}

static Chart measure(const MFunction *function, uint32_t count, Buffer *out) {
    enum { AXIS_STEP = 16 };
    Chart chart = {function,
                   out,
                   count,
                   MIN(count, PLOT_WIDTH),
                   report_pressure(function, count),
                   .marks = NEW_RAW(function->scratch, uint8_t, count)};
    for (uint32_t i = 0, number = 0; i < function->blocks.count; i++) {
        const CodeVec *block = &function->blocks.at[i]->code;
        for (uint32_t j = 0; j < block->count; j++)
            chart.marks[number++] = mark_of(&block->at[j]);
    }
    for (uint32_t i = 0; i < count; i++) {
        if (chart.marks[i] != MARK_NONE)
            chart.mark_counts[chart.marks[i]]++;
        for (Bank bank = 0; bank < BANK_COUNT; bank++) {
            chart.peaks[bank] = MAX(chart.peaks[bank], chart.pressure[i].registers[bank]);
            chart.top = MAX(chart.top, chart.peaks[bank]);
        }
    }
    chart.top = (unsigned)align_up(MAX(chart.top, 1), AXIS_STEP);
    return chart;
}

static unsigned x_of(const Chart *chart, uint64_t number) {
    return (unsigned)(number * PLOT_WIDTH / chart->count);
}

static unsigned y_of(const Chart *chart, unsigned registers) {
    return PLOT_HEIGHT - registers * PLOT_HEIGHT / chart->top;
}

/* A column that stands for several instructions shows their peak. */
static void draw_pressure(const Chart *chart, Bank bank) {
    buffer_printf(chart->out, "<path class=%s d=\"", bank_names[bank]);
    for (uint64_t column = 0, number = 0; column < chart->columns; column++) {
        unsigned peak = 0;
        for (; number < (column + 1) * chart->count / chart->columns; number++)
            peak = MAX(peak, chart->pressure[number].registers[bank]);
        buffer_printf(chart->out, "%s%uH%u", column ? "V" : "M0 ", y_of(chart, peak),
                      x_of(chart, number));
    }
    buffer_text(chart->out, "\"/>");
}

static void draw_marks(const Chart *chart, unsigned mark) {
    unsigned y = PLOT_HEIGHT + MARK_HEIGHT * mark + 4, last = UINT32_MAX;
    buffer_printf(chart->out, "<text x=-40 y=%u>%s</text><path class=%s d=\"", y + 8,
                  mark_names[mark], mark_names[mark]);
    for (uint64_t i = 0; i < chart->count; i++) {
        unsigned x = (x_of(chart, i) + x_of(chart, i + 1)) / 2;
        if (chart->marks[i] == mark && x != last) {
            buffer_printf(chart->out, "M%u %uv9", x, y);
            last = x;
        }
    }
    buffer_text(chart->out, "\"/>");
}

/* A jump backwards closes a loop; nested ones shade each other. */
static void draw_loops(const Chart *chart) {
    const MBlockVec *blocks = &chart->function->blocks;
    uint32_t *starts = NEW_RAW(chart->function->scratch, uint32_t, blocks->count);
    for (uint32_t i = 0, number = 0; i < blocks->count; i++) {
        const CodeVec *block = &blocks->at[i]->code;
        starts[i] = number;
        for (const CodeInst *code = block->at; number < starts[i] + block->count; code++) {
            number++;
            if (code->kind != CODE_BRANCH || code->target->index > i)
                continue;
            unsigned left = x_of(chart, starts[code->target->index]);
            buffer_printf(chart->out, "<rect x=%u width=%u height=%d />", left,
                          MAX(x_of(chart, number) - left, 1), PLOT_HEIGHT);
        }
    }
}

static void draw(const Chart *chart) {
    enum { GRID_LINES = 4 };
    Buffer *out = chart->out;
    buffer_text(out, "<p>");
    for (Bank bank = 0; bank < BANK_COUNT; bank++)
        if (chart->peaks[bank])
            buffer_printf(out, "<span class=%s>&#9473; live %ss, at most %u</span> ",
                          bank_names[bank], bank_names[bank], chart->peaks[bank]);
    for (unsigned mark = 0; mark < MARK_COUNT; mark++)
        buffer_printf(out, "<span class=%s>&#9475; %ss: %u</span> ", mark_names[mark],
                      mark_names[mark], chart->mark_counts[mark]);
    buffer_printf(out,
                  "</p><svg role=img aria-label=\"Register pressure\" viewBox=\"-40 -8 %d %d\">",
                  PLOT_WIDTH + 44, PLOT_HEIGHT + MARK_COUNT * MARK_HEIGHT + 14);
    draw_loops(chart);
    for (unsigned registers = 0; registers <= chart->top; registers += chart->top / GRID_LINES)
        buffer_printf(out, "<path d=\"M0 %uH%d\"/><text x=-6 y=%u text-anchor=end>%u</text>",
                      y_of(chart, registers), PLOT_WIDTH, y_of(chart, registers) + 3, registers);
    for (Bank bank = 0; bank < BANK_COUNT; bank++)
        if (chart->peaks[bank])
            draw_pressure(chart, bank);
    for (unsigned mark = 0; mark < MARK_COUNT; mark++)
        if (chart->mark_counts[mark])
            draw_marks(chart, mark);
    buffer_text(out, "</svg>");
}

/* Where a module has debug information, only that counts. */
static void list_source(const Chart *chart, Sources *sources, uint32_t index, Location *shown) {
    const Module *module = chart->function->function->module;
    Location at = module->locations.at[index];
    bool has_source = at.source_file && at.source_line;
    if (has_source ? at.source_file == shown->source_file && at.source_line == shown->source_line
                   : module->source_files.count || !at.line || at.line == shown->line)
        return;
    *shown = at;
    buffer_text(chart->out, "<i>");
    report_escape(chart->out,
                  has_source ? module->source_files.at[at.source_file - 1].name : STR("IR"),
                  MARKUP_HTML);
    buffer_printf(chart->out, ":%u  ", has_source ? at.source_line : at.line);
    Str line = report_source_line(sources, &at);
    for (line.length = MIN(line.length, LONGEST_QUOTE); line.length; buffer_char(chart->out, ' '))
        report_escape(chart->out, str_split(&line, '\t'), MARKUP_HTML);
    buffer_text(chart->out, "</i>");
}

static void list_instruction(const Chart *chart, const CodeInst *code, uint32_t number,
                             Buffer *text) {
    Arena *scratch = chart->function->scratch;
    text->length = 0;
    if (code->kind == CODE_ASM) {
        for (Str rest = code->assembly->text; rest.length; buffer_text(text, " ; "))
            buffer_str(text, str_split(&rest, '\n'));
    } else {
        Str symbol = code->kind == CODE_BRANCH ? str_format(scratch, "block%u", code->target->index)
                     : code->kind == CODE_SYMBOL ? code->global->name
                                                 : (Str){0};
        isa_print(chart->function->target, &code->inst, symbol, text);
    }
    uint8_t mark = chart->marks[number];
    const uint16_t *registers = chart->pressure[number].registers;
    buffer_printf(chart->out, "<code%s%s>%5u %4u %4u %4u  %-7s",
                  mark == MARK_NONE ? "" : " class=", mark == MARK_NONE ? "" : mark_names[mark],
                  number, registers[BANK_VGPR], registers[BANK_AGPR], registers[BANK_SGPR],
                  mark == MARK_NONE ? "" : mark_names[mark]);
    report_escape(chart->out, (Str){text->at, text->length}, MARKUP_HTML);
    buffer_text(chart->out, "</code>");
}

static void list(const Chart *chart, Sources *sources) {
    const MBlockVec *blocks = &chart->function->blocks;
    Buffer text = {.arena = chart->function->scratch};
    Location shown = {0};
    buffer_text(chart->out, "<pre><b>    # vgpr agpr sgpr</b>");
    for (uint32_t i = 0, number = 0; i < blocks->count; i++) {
        const CodeVec *block = &blocks->at[i]->code;
        if (i)
            buffer_printf(chart->out, "<b>block%u:</b>", i);
        for (uint32_t j = 0; j < block->count; j++) {
            list_source(chart, sources, block->at[j].location, &shown);
            list_instruction(chart, &block->at[j], number++, &text);
        }
    }
    buffer_text(chart->out, "</pre>\n");
}

static void add_row(Page *page, const wavec_kernel *facts) {
    buffer_printf(&page->rows, "<tr><td><a href=#f%u>", page->count);
    report_escape(&page->rows, str_of(facts->name), MARKUP_HTML);
    buffer_printf(&page->rows, "</a><td>%u<td>%u<td>%u<td>%u<td>%u<td>%u%s<td>%u<td>%u",
                  facts->vgprs, facts->agprs, facts->sgprs, facts->vgpr_spills, facts->sgpr_spills,
                  facts->scratch_bytes, facts->dynamic_stack ? "+" : "", facts->lds_bytes,
                  facts->instructions);
    if (facts->limit)
        buffer_printf(&page->rows, "<td>%u of %u<td>%s\n", facts->occupancy, facts->max_occupancy,
                      facts->limit);
    else
        buffer_text(&page->rows, "<td colspan=2>a function\n");
}

static Page *page_of(Report *report) {
    if (!report->page) {
        report->page = NEW(report->arena, Page);
        report->page->rows.arena = report->page->sections.arena = report->arena;
    }
    return report->page;
}

void report_add_to_page(Report *report, const MFunction *function, const wavec_kernel *facts) {
    Page *page = page_of(report);
    if (!page->sources)
        page->sources = report_open_sources(report, function->function->module);
    page->processor = function->target->processor->name;
    add_row(page, facts);
    buffer_printf(&page->sections, "<h2 id=f%u>", page->count++);
    report_escape(&page->sections, str_of(facts->name), MARKUP_HTML);
    buffer_text(&page->sections, "</h2>");
    if (!facts->instructions)
        return;
    Chart chart = measure(function, facts->instructions, &page->sections);
    draw(&chart);
    list(&chart, page->sources);
}

Str report_as_html(Report *report, const char *title) {
    const Page *page = page_of(report);
    Buffer out = {.arena = report->arena};
    buffer_text(&out, "<!DOCTYPE html>\n<html lang=en><meta charset=utf-8>"
                      "<meta name=viewport content=\"width=device-width\"><title>");
    report_escape(&out, str_of(title), MARKUP_HTML);
    buffer_printf(&out, "</title>\n<style>%s</style>\n<h1>", style);
    report_escape(&out, str_of(title), MARKUP_HTML);
    if (page->processor)
        buffer_printf(&out, " for %s", page->processor);
    buffer_text(&out, "</h1>\n<table><tr><th>Name<th>VGPRs<th>AGPRs<th>SGPRs<th>VGPR spills"
                      "<th>SGPR spills<th>Scratch<th>LDS<th>Instructions<th>Waves<th>Limited by\n");
    buffer_bytes(&out, page->rows.at, page->rows.length);
    buffer_text(&out, "</table>\n<p>Each plot runs along the code, with loops shaded. "
                      "Click it to see the instruction there.</p>\n");
    buffer_bytes(&out, page->sections.at, page->sections.length);
    buffer_printf(&out, "<script>%s</script></html>\n", script);
    return (Str){out.at, out.length};
}
