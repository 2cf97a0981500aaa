/* Each function is compiled at a desk: a context and a private view of the module, whose arenas and
 * new types no other thread sees. Whichever thread is free emits the oldest finished function, one
 * at a time and with the module's own context. A function starts once its callees are emitted.
 *
 * Spare memory goes with the thread, not the desk, so that it is used again while it is in the
 * cache.
 */
#include "api/threads.h"

#include "support/thread.h"

enum { DESKS_PER_THREAD = 8 }; /* how far the others may run ahead of one slow function */

typedef struct Desk {
    Context context;
    Module view;
    Arena *arena;
    const ThreadWork *work;
    Function *function;
    MFunction *machine;
    Context *pocket; /* the spare memory of the thread that compiled it */
    bool is_finished, has_failed;
    struct Desk *next_free;
} Desk;

typedef struct Office {
    const ThreadWork *work;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    Desk *desks, *free_desks;
    Desk **queue; /* by a function's number, modulo `desk_count` */
    uint32_t desk_count, started, emitted;
    bool is_emitting, has_failed;
} Office;

typedef struct Worker {
    Thread thread;
    Office *office;
    Context pocket; /* under the lock */
} Worker;

static void move_function(Function *function, Module *module, Arena *arena) {
    function->module = module;
    function->context = arena->context = module->context;
    function->scratch = module->scratch;
    function->arena = arena;
}

static void furnish(Desk *desk) {
    Module *view = &desk->view;
    view->arena = arena_create(&desk->context);
    view->scratch = arena_create(&desk->context);
    view->types.arena = view->arena;
    desk->arena = arena_create(&desk->context);
}

static void compile_at_desk(Context *context, void *argument) {
    (void)context;
    Desk *desk = argument;
    if (!desk->arena)
        furnish(desk);
    if (abi_function_order(desk->function).alone)
        return;
    move_function(desk->function, &desk->view, desk->arena);
    desk->machine = desk->work->compile(desk->work->argument, desk->function);
}

static void emit_from_desk(Context *context, void *argument) {
    Desk *desk = argument;
    Module *module = desk->work->module;
    if (desk->context.messages_length)
        context_log(context, desk->context.messages, desk->context.messages_length);
    desk->context.messages_length = 0;
    if (desk->context.out_of_memory)
        fail_out_of_memory(context);
    if (desk->has_failed)
        return;
    move_function(desk->function, module, desk->arena);
    if (!desk->machine)
        desk->machine = desk->work->compile(desk->work->argument, desk->function);
    desk->machine->context = context;
    desk->machine->scratch = module->scratch;
    desk->machine->options = &module->options;
    emit_function(desk->machine);
    arena_reset(module->scratch);
    desk->arena->context = &desk->context;
    arena_reset(desk->arena);
}

/* These two are called with the lock, and give it up meanwhile. */
static bool try_to_emit(Office *office) {
    Desk *desk = office->queue[office->emitted % office->desk_count];
    if (office->is_emitting || office->emitted == office->started || !desk->is_finished)
        return false;
    office->is_emitting = true;
    pthread_mutex_unlock(&office->lock);
    bool ok = context_try(office->work->module->context, emit_from_desk, desk);
    pthread_mutex_lock(&office->lock);
    office->is_emitting = false;
    office->has_failed = !ok || desk->has_failed;
    office->emitted++;
    context_pass_spares(desk->pocket, &desk->context);
    desk->next_free = office->free_desks;
    office->free_desks = desk;
    return true;
}

static bool try_to_compile(Office *office, Context *pocket) {
    const FunctionVec *functions = &office->work->functions;
    Desk *desk = office->free_desks;
    if (!desk || office->started == functions->count ||
        abi_function_order(functions->at[office->started]).after > office->emitted)
        return false;
    office->free_desks = desk->next_free;
    office->queue[office->started % office->desk_count] = desk;
    desk->function = functions->at[office->started++];
    desk->machine = NULL;
    desk->is_finished = false;
    desk->pocket = pocket;
    context_pass_spares(&desk->context, pocket);
    pthread_mutex_unlock(&office->lock);
    desk->has_failed = !context_try(&desk->context, compile_at_desk, desk);
    pthread_mutex_lock(&office->lock);
    context_pass_spares(pocket, &desk->context);
    desk->is_finished = true;
    return true;
}

static void work_in(void *argument) {
    Worker *worker = argument;
    Office *office = worker->office;
    pthread_mutex_lock(&office->lock);
    while (!office->has_failed && office->emitted < office->work->functions.count) {
        if (try_to_emit(office) || try_to_compile(office, &worker->pocket))
            pthread_cond_broadcast(&office->changed);
        else
            pthread_cond_wait(&office->changed, &office->lock);
    }
    pthread_mutex_unlock(&office->lock);
}

static void open_office(Office *office, unsigned threads) {
    Module *module = office->work->module;
    office->desk_count = threads * DESKS_PER_THREAD;
    office->desks = NEW_ARRAY(module->arena, Desk, office->desk_count);
    office->queue = NEW_ARRAY(module->arena, Desk *, office->desk_count);
    TypeTable *known = arena_copy(module->arena, &module->types, sizeof *known);
    module->types = (TypeTable){.arena = module->arena, .frozen = known};
    for (uint32_t i = office->desk_count; i--;) {
        Desk *desk = &office->desks[i];
        desk->context.file = module->context->file;
        desk->context.expects_much = module->context->expects_much;
        desk->view = *module;
        desk->view.context = &desk->context;
        desk->work = office->work;
        desk->next_free = office->free_desks;
        office->free_desks = desk;
    }
}

void threads_compile(const ThreadWork *work) {
    Context *context = work->module->context;
    unsigned wanted = MIN(work->threads, work->functions.count), helpers = 0;
    Worker *workers = NEW_ARRAY(work->module->arena, Worker, wanted);
    Office office = {
        .work = work, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    open_office(&office, wanted);
    for (unsigned i = 0; i < wanted; i++)
        workers[i].office = &office;
    while (helpers + 1 < wanted &&
           thread_start(&workers[helpers].thread, helpers + 1, work_in, &workers[helpers]))
        helpers++;
    work_in(&workers[helpers]);
    while (helpers)
        thread_join(&workers[--helpers].thread);
    pthread_cond_destroy(&office.changed);
    pthread_mutex_destroy(&office.lock);
    for (uint32_t i = 0; i < office.desk_count; i++)
        context_adopt(context, &office.desks[i].context);
    for (unsigned i = 0; i < wanted; i++)
        context_pass_spares(context, &workers[i].pocket);
    if (office.has_failed)
        fail_silently(context);
}
