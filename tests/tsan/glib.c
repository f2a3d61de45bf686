/* GLib's mutexes and reference counts use futexes and atomics in code that ThreadSanitizer cannot see. These
 * wrappers tell it of the order that they establish. CMakeLists.txt passes each WRAP_ line's name to --wrap.
 */
#include <glib.h>
#include <sanitizer/tsan_interface.h>

/* What a thread did before the call is seen by whoever makes one on the same `object` later. */
#define WRAP_VOID(name, object, parameters, arguments) \
    void __real_##name parameters;                     \
    void __wrap_##name parameters;                     \
    void __wrap_##name parameters                      \
    {                                                  \
        __tsan_release(object);                        \
        __tsan_acquire(object);                        \
        __real_##name arguments;                       \
    }

/* The same for a call that may wait. */
#define WRAP_WAIT(name, Result, object, parameters, arguments) \
    Result __real_##name parameters;                           \
    Result __wrap_##name parameters;                           \
    Result __wrap_##name parameters                            \
    {                                                          \
        __tsan_release(object);                                \
        Result result = __real_##name arguments;               \
        __tsan_acquire(object);                                \
        return result;                                         \
    }

#define WRAP_VOID_WAIT(name, object, parameters, arguments) \
    void __real_##name parameters;                          \
    void __wrap_##name parameters;                          \
    void __wrap_##name parameters                           \
    {                                                       \
        __tsan_release(object);                             \
        __real_##name arguments;                            \
        __tsan_acquire(object);                             \
    }

/* clang-format off */
WRAP_VOID_WAIT(g_mutex_lock, mutex, (GMutex *mutex), (mutex))
WRAP_WAIT(g_mutex_trylock, gboolean, mutex, (GMutex *mutex), (mutex))
WRAP_VOID(g_mutex_unlock, mutex, (GMutex *mutex), (mutex))
WRAP_VOID_WAIT(g_cond_wait, mutex, (GCond *cond, GMutex *mutex), (cond, mutex))
WRAP_WAIT(g_cond_wait_until, gboolean, mutex, (GCond *cond, GMutex *mutex, gint64 end), (cond, mutex, end))
WRAP_VOID(g_async_queue_push, queue, (GAsyncQueue *queue, gpointer item), (queue, item))
WRAP_WAIT(g_async_queue_pop, gpointer, queue, (GAsyncQueue *queue), (queue))
WRAP_WAIT(g_async_queue_timeout_pop, gpointer, queue, (GAsyncQueue *queue, guint64 us), (queue, us))
WRAP_VOID(g_atomic_rc_box_release_full, box, (gpointer box, GDestroyNotify clear), (box, clear))
WRAP_VOID(g_hash_table_unref, table, (GHashTable *table), (table))
/* clang-format on */

/* Only croft's own reads and writes are judged: those of GLib and DuckDB come without their atomics. */
const char *__tsan_default_options(void);
const char *__tsan_default_options(void)
{
    return "ignore_noninstrumented_modules=1:halt_on_error=1:exitcode=99";
}
