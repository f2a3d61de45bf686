/* Invariants:
 * - The live lines are the last thing on the screen, and the cursor stands at the start of the line below
 *   them. None is as wide as the window, so each takes one row and can be erased by counting.
 * - Erasing and drawing anew are one write, so nothing flickers. */
#include "cli/terminal/progress.h"

#include "base/units.h"
#include "base/words.h"
#include "cli/input.h"

#include <math.h>
#include <unistd.h>

enum {
    NAME_COLUMNS = 22,
    MOST_LIVE_LINES = 10,
    QUIET_MS = 250,     /* a step that ends sooner never gets a live line */
    SETTLED_MS = 1000,  /* before this, a rate is mostly start-up */
    RATE_MEMORY_S = 10, /* older work weighs less and less in a rate */
};

typedef struct {
    int64_t seen_us, seen_rows;
    double rows, seconds;
} RowRate;

struct Progress {
    Observer observer;
    const Secrets *secrets;
    const Cancel *cancel;
    void (*opened)(void *data, const Project *project);
    void *data;
    bool silent, live, hides_changes;
    int live_lines;
    GHashTable *rates;   /* by StepResult: its RowRate */
    GHashTable *waiters; /* the StepResults that have been said to wait */
};

static void add_count(GString *list, int64_t count, const char *word)
{
    g_autofree char *number = count_text(count);
    if (count)
        text_item(list, ", ", "%s %s", number, word);
}

char *counts_text(const WriteCounts *counts, int64_t total)
{
    g_autoptr(GString) changes = g_string_new(NULL);
    add_count(changes, counts->added, "added");
    add_count(changes, counts->updated, "updated");
    add_count(changes, counts->deleted, "deleted");
    g_autofree char *rows = count_of(total, "row");
    return g_strconcat(rows, changes->len ? ": " : ", no change", changes->str, NULL);
}

static void add_spending(GString *list, const StepResult *step)
{
    const Metrics *metrics = &step->metrics;
    add_count(list, metrics->requests, metrics->requests == 1 ? "request" : "requests");
    add_count(list, metrics->replayed, "replayed");
    add_count(list, metrics->tokens_in + metrics->tokens_out, "tokens");
    g_autofree char *dollars = step_dollars(step) > 0 ? dollars_text(step_dollars(step)) : NULL;
    if (dollars)
        text_item(list, ", ", "%s", dollars);
}

/* A page that starts by erasing the live lines. The window is measured anew, since it may have changed. */
static Page *begin_page(Progress *progress)
{
    Page *page = page_new(STDERR_FILENO, progress->secrets);
    if (progress->live_lines)
        g_string_append_printf(page->text, "\r\x1b[%dA\x1b[J", progress->live_lines);
    progress->live_lines = 0;
    return page;
}

static void draw_step_name(Page *page, Style style, const char *verb, const StepResult *step)
{
    page_add(page, style, "%8s ", verb);
    page_add(page, STYLE_STRONG, "%s", step->asset->name);
    page_pad(page, MAX(NAME_COLUMNS - (int)strlen(step->asset->name), 2));
}

/* Rows a second. The clock starts with the first row, and anew when the count does. */
static double measure_rate(Progress *progress, const StepResult *step, int64_t rows, int64_t now_us)
{
    RowRate *rate = g_hash_table_lookup(progress->rates, step);
    if (!rate) {
        rate = g_new0(RowRate, 1);
        g_hash_table_insert(progress->rates, (void *)step, rate);
    }
    if (rows < rate->seen_rows)
        *rate = (RowRate){0};
    if (rate->seen_rows > 0) {
        double seconds = (double)(now_us - rate->seen_us) / G_USEC_PER_SEC;
        double kept = exp(-seconds / RATE_MEMORY_S);
        rate->rows = rate->rows * kept + (double)(rows - rate->seen_rows);
        rate->seconds = rate->seconds * kept + seconds;
    }
    rate->seen_us = now_us;
    rate->seen_rows = rows;
    return rate->seconds * 1000 >= SETTLED_MS ? rate->rows / rate->seconds : 0;
}

static void add_rows_and_rate(GString *list, int64_t rows, int64_t expected, double rate)
{
    g_autofree char *done = count_text(rows);
    g_autofree char *all = count_of(MAX(rows, expected), "row");
    if (expected >= rows && expected > 0)
        text_item(list, ", ", "%s/%s", done, all);
    else if (rows)
        text_item(list, ", ", "%s", all);

    if (rate < 0.05)
        return;
    if (rate < 10)
        text_item(list, ", ", "%.1f/s", rate);
    else {
        g_autofree char *whole = count_text((int64_t)rate);
        text_item(list, ", ", "%s/s", whole);
    }
    if (expected > rows) {
        g_autofree char *left = elapsed_text((int64_t)ceil((double)(expected - rows) / rate) * 1000);
        text_item(list, ", ", "%s left", left);
    }
}

static void draw_live_line(Progress *progress, Page *page, const StepResult *step, int64_t now_us)
{
    int64_t rows = step->metrics.rows_in;
    g_autoptr(GString) facts = g_string_new(NULL);
    add_rows_and_rate(facts, rows, step->metrics.expected, measure_rate(progress, step, rows, now_us));
    add_spending(facts, step);
    if (step->metrics.queued)
        text_item(facts, ", ", "queued");
    else if (step->metrics.splits)
        text_item(facts, ", ", "%" G_GINT64_FORMAT "/%" G_GINT64_FORMAT " splits",
                  (int64_t)step->metrics.splits_done, (int64_t)step->metrics.splits);
    g_autofree char *elapsed = elapsed_text((now_us - step->started_us) / 100000 * 100);

    g_autoptr(Page) line = page_new(page->fd, page->secrets);
    draw_step_name(line, STYLE_ACCENT, "running", step);
    page_add(line, STYLE_PLAIN, "%s%s", facts->str, facts->len ? " " : "");
    page_add(line, STYLE_FAINT, "(%s)", elapsed);
    /* In a narrow window the facts matter more than their alignment. */
    while (text_width(line->text->str) >= page->width && g_string_replace(line->text, "   ", "  ", 1))
        continue;
    text_clip(line->text, page->width - 1);
    g_string_append(page->text, line->text->str);
    page_newline(page);
    progress->live_lines++;
}

static void on_tick(Observer *observer, const GPtrArray *running)
{
    Progress *progress = (Progress *)observer;
    if (progress->silent)
        return;
    g_autoptr(Page) page = begin_page(progress);
    FOR_EACH (StepResult, step, running) {
        if (step->status == STEP_WAITING && g_hash_table_add(progress->waiters, step)) {
            draw_step_name(page, STYLE_WARNING, "waiting", step);
            page_line(page, STYLE_PLAIN, "another run is building it");
        }
    }
    int64_t now_us = g_get_monotonic_time();
    FOR_EACH (const StepResult, step, running) {
        bool lasting = step->status != STEP_WAITING && now_us - step->started_us >= QUIET_MS * 1000L;
        if (progress->live && lasting && progress->live_lines < MOST_LIVE_LINES)
            draw_live_line(progress, page, step, now_us);
    }
    page_flush(page);
}

static void draw_outcome(const Progress *progress, Page *page, const StepResult *step)
{
    const Problem *error = problems_first_error(step->problems);
    g_autoptr(GString) facts = g_string_new(NULL);
    if (step->status == STEP_OK) {
        bool sent = step->asset->kind == ASSET_PUBLISH;
        draw_step_name(page, STYLE_GOOD, sent ? "sent" : "built", step);
        g_autofree char *counts =
            progress->hides_changes || (sent && step->counts.added == step->rows && !step->counts.deleted)
                ? count_of(step->rows, "row")
                : counts_text(&step->counts, step->rows);
        text_item(facts, ", ", "%s", counts);
        add_count(facts, step->waiting_rows, "waiting");
    } else {
        ExitStatus status = error ? problem_fields(error)->exit : EXIT_FAILED;
        bool stopped = status == EXIT_PERSON || status == EXIT_BUSY || status == EXIT_INTERRUPTED;
        draw_step_name(page, stopped ? STYLE_WARNING : STYLE_BAD, stopped ? "stopped" : "failed", step);
        text_item(facts, ", ", "%s", error ? problem_code(error) : step->reason);
    }
    add_spending(facts, step);
    g_autofree char *elapsed = elapsed_text(step->duration_ms);
    page_add(page, STYLE_PLAIN, "%s ", facts->str);
    page_line(page, STYLE_FAINT, "(%s)", elapsed);
}

static void on_finished(Observer *observer, const StepResult *step)
{
    Progress *progress = (Progress *)observer;
    g_hash_table_remove(progress->rates, step);
    if (progress->silent)
        return;
    g_autoptr(Page) page = begin_page(progress);
    if (step->status == STEP_SKIPPED && !problems_first_error(step->problems)) {
        draw_step_name(page, STYLE_FAINT, "skipped", step);
        page_line(page, STYLE_PLAIN, "%s", step->reason ? step->reason : "");
    } else {
        draw_outcome(progress, page, step);
    }
    page_flush(page);
}

static bool on_ask(Observer *observer, const Impact *impact)
{
    g_autoptr(Page) page = begin_page((Progress *)observer);
    g_autofree char *summary = g_strconcat(impact->summary, ".", NULL);
    if (!g_str_has_prefix(summary, impact->asset))
        summary[0] = g_ascii_toupper(summary[0]);
    page_wrap(page, STYLE_WARNING, 0, summary);
    page_add(page, STYLE_STRONG, "Proceed? [y/N] ");
    page_flush(page);

    g_autoptr(GError) unanswered = NULL;
    g_autofree char *line = input_read_line("the answer", ((Progress *)observer)->cancel, &unanswered);
    if (!line || !g_str_has_suffix(line, "\n")) {
        page_newline(page);
        page_flush(page);
        return false;
    }
    g_autofree char *answer = g_ascii_strdown(g_strstrip(line), -1);
    return strings_contain(WORDS("y", "yes"), answer);
}

static void on_opened(Observer *observer, const Project *project)
{
    Progress *progress = (Progress *)observer;
    progress->secrets = project->secrets;
    progress->opened(progress->data, project);
}

/* A step's thread says nothing: it has a live line, which a notice would tear. */
static void on_waiting(void *observer, const char *what)
{
    (void)observer;
    if (gettid() != getpid())
        return;
    g_autoptr(Page) page = page_new(STDERR_FILENO, NULL);
    page_line(page, STYLE_FAINT, "Waiting for %s.", what);
    page_flush(page);
}

Progress *progress_new(bool json, const Cancel *cancel, void (*opened)(void *data, const Project *project),
                       void *data)
{
    bool terminal = isatty(STDERR_FILENO);
    Progress *progress = g_new0(Progress, 1);
    *progress = (Progress){
        .observer = {.opened = on_opened,
                     .waiting = terminal ? on_waiting : NULL,
                     .tick = on_tick,
                     .finished = on_finished},
        .opened = opened,
        .data = data,
        .cancel = cancel,
        .silent = json && !terminal,
        .live = terminal && g_strcmp0(g_getenv("TERM"), "dumb") != 0,
        .rates = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .waiters = g_hash_table_new(NULL, NULL),
    };
    if (terminal && !json && isatty(STDIN_FILENO))
        progress->observer.ask = on_ask;
    return progress;
}

void progress_hide_changes(Progress *progress)
{
    progress->hides_changes = true;
}

void progress_silence(Progress *progress)
{
    progress->silent = true;
    progress->observer.waiting = NULL;
}

void progress_clear(Progress *progress)
{
    g_autoptr(Page) page = begin_page(progress);
    page_flush(page);
}

void progress_free(Progress *progress)
{
    g_hash_table_unref(progress->rates);
    g_hash_table_unref(progress->waiters);
    g_free(progress);
}

Observer *progress_observer(Progress *progress)
{
    return &progress->observer;
}
