// SQLite itself is compiled by github.com/mattn/go-sqlite3, whose Go side has no
// window functions and no deadline within a step. These are the parts of its C API in use.
#include <string.h>

#include "_cgo_export.h"

typedef struct sqlite3 sqlite3;
typedef struct sqlite3_stmt statement;
typedef struct sqlite3_context context;
typedef struct sqlite3_value value;
typedef void call_fn(context *, int, value **);
typedef void final_fn(context *);

int sqlite3_open_v2(const char *, sqlite3 **, int, const char *);
int sqlite3_close_v2(sqlite3 *);
int sqlite3_db_config(sqlite3 *, int, ...);
int sqlite3_limit(sqlite3 *, int, int);
int sqlite3_busy_handler(sqlite3 *, int (*)(void *, int), void *);
int sqlite3_sleep(int);
void sqlite3_progress_handler(sqlite3 *, int, int (*)(void *), void *);
int sqlite3_set_authorizer(sqlite3 *, int (*)(void *, int, const char *, const char *, const char *, const char *), void *);
int sqlite3_create_function_v2(sqlite3 *, const char *, int, int, void *, call_fn *, call_fn *, final_fn *, void (*)(void *));
int sqlite3_create_window_function(sqlite3 *, const char *, int, int, void *, call_fn *, final_fn *, final_fn *, call_fn *, void (*)(void *));
int sqlite3_create_collation(sqlite3 *, const char *, int, void *, int (*)(void *, int, const void *, int, const void *));
int sqlite3_extended_result_codes(sqlite3 *, int);
const char *sqlite3_errmsg(sqlite3 *);
int sqlite3_prepare_v2(sqlite3 *, const char *, int, statement **, const char **);
int sqlite3_stmt_readonly(statement *);
int sqlite3_step(statement *);
int sqlite3_finalize(statement *);
int sqlite3_column_count(statement *);
value *sqlite3_column_value(statement *, int);
int sqlite3_bind_null(statement *, int);
int sqlite3_bind_int64(statement *, int, long long);
int sqlite3_bind_double(statement *, int, double);
int sqlite3_bind_text(statement *, int, const char *, int, void (*)(void *));
int sqlite3_bind_blob(statement *, int, const void *, int, void (*)(void *));
int sqlite3_value_type(value *);
int sqlite3_value_bytes(value *);
long long sqlite3_value_int64(value *);
double sqlite3_value_double(value *);
const unsigned char *sqlite3_value_text(value *);
const void *sqlite3_value_blob(value *);
void *sqlite3_user_data(context *);
void *sqlite3_aggregate_context(context *, int);
void sqlite3_result_int64(context *, long long);
void sqlite3_result_double(context *, double);
void sqlite3_result_text(context *, const char *, int, void (*)(void *));
void sqlite3_result_blob(context *, const void *, int, void (*)(void *));
void sqlite3_result_error(context *, const char *, int);
void sqlite3_result_error_nomem(context *);

enum { OK = 0, DENY = 1, NOMEM = 7, READONLY = 8, ROW = 100 };
enum { OPEN_READONLY = 1, OPEN_READWRITE = 2, OPEN_NOMUTEX = 0x8000 };
enum { UTF8 = 1, DETERMINISTIC = 0x800, DIRECTONLY = 0x80000 };
enum { CONFIG_DEFENSIVE = 1010, CONFIG_TRUSTED_SCHEMA = 1017, LIMIT_LENGTH = 0, LIMIT_ATTACHED = 7 };
enum { ACTION_PRAGMA = 19, ACTION_READ, ACTION_SELECT, ACTION_FUNCTION = 31, ACTION_RECURSIVE = 33 };
#define COPY ((void (*)(void *))-1)

static void load(cell *c, value *v) {
	c->size = 0;
	switch (c->kind = sqlite3_value_type(v)) {
	case CELL_INTEGER: c->integer = sqlite3_value_int64(v); return;
	case CELL_FLOAT: c->real = sqlite3_value_double(v); return;
	case CELL_TEXT: c->bytes = sqlite3_value_text(v); break;
	case CELL_BLOB: c->bytes = sqlite3_value_blob(v); break;
	default: return;
	}
	c->size = c->bytes ? sqlite3_value_bytes(v) : 0;
}

static void answer(context *ctx, cell *c) {
	switch (c->kind) {
	case CELL_INTEGER: sqlite3_result_int64(ctx, c->integer); break;
	case CELL_FLOAT: sqlite3_result_double(ctx, c->real); break;
	case CELL_TEXT: sqlite3_result_text(ctx, c->bytes, c->size, COPY); break;
	case CELL_BLOB: sqlite3_result_blob(ctx, c->bytes, c->size, COPY); break;
	case CELL_ERROR: sqlite3_result_error(ctx, "a function failed", -1); break;
	}
}

static int stopped(void *s) { return __atomic_load_n(&((session *)s)->stop, __ATOMIC_RELAXED); }

// wait_for_writer gives up after five seconds.
static int wait_for_writer(void *s, int tries) { return !stopped(s) && tries < 1000 && sqlite3_sleep(5); }

static int authorize(void *unused, int action, const char *name, const char *b, const char *c, const char *d) {
	static const char *const lists[] = {"table_list", "table_xinfo", "index_list", "index_info", "foreign_key_list", "data_version", "page_size", 0};
	if (action != ACTION_PRAGMA) {
		return action == ACTION_READ || action == ACTION_SELECT || action == ACTION_FUNCTION || action == ACTION_RECURSIVE ? OK : DENY;
	}
	for (int i = 0; lists[i]; i++) {
		if (strcmp(name, lists[i]) == 0) return OK;
	}
	return DENY;
}

static void call(context *ctx, int count, value **args) {
	session *s = sqlite3_user_data(ctx);
	if (stopped(s)) return sqlite3_result_error(ctx, "interrupted", -1);
	for (int i = 0; i < count; i++) load(&s->cells[i], args[i]);
	weirCall(s->handle, count);
	answer(ctx, &s->result);
}

typedef struct {
	session *s;
	int which;
} aggregate;

static void accumulate(context *ctx, int step, value *arg) {
	aggregate *a = sqlite3_user_data(ctx);
	long long *id = sqlite3_aggregate_context(ctx, sizeof *id);
	if (!id) return sqlite3_result_error_nomem(ctx);
	if (arg) load(&a->s->cells[0], arg);
	*id = weirAggregate(a->s->handle, a->which, step, *id);
	answer(ctx, &a->s->result);
}

static void add(context *ctx, int count, value **args) { accumulate(ctx, AGGREGATE_ADD, args[0]); }
static void take(context *ctx, int count, value **args) { accumulate(ctx, AGGREGATE_REMOVE, args[0]); }
static void current(context *ctx) { accumulate(ctx, AGGREGATE_VALUE, 0); }
static void final(context *ctx) { accumulate(ctx, AGGREGATE_FINAL, 0); }

int weir_add_aggregate(session *s, const char *name, int which) {
	aggregate *a = malloc(sizeof *a);
	if (!a) return NOMEM;
	*a = (aggregate){s, which};
	return sqlite3_create_window_function(s->db, name, 1, UTF8 | DIRECTONLY, a, add, final, current, take, free);
}

static int decimal_order(void *unused, int n, const void *a, int m, const void *b) { return weirDecimalOrder((char *)a, n, (char *)b, m); }
static int interval_order(void *unused, int n, const void *a, int m, const void *b) { return weirIntervalOrder((char *)a, n, (char *)b, m); }

int weir_open(session *s, const char *path, int writable, int max_size) {
	int rc = sqlite3_open_v2(path, &s->db, OPEN_NOMUTEX | (writable ? OPEN_READWRITE : OPEN_READONLY), 0);
	if (rc) return rc;
	sqlite3_extended_result_codes(s->db, 1);
	sqlite3_db_config(s->db, CONFIG_DEFENSIVE, 1, (int *)0);
	sqlite3_db_config(s->db, CONFIG_TRUSTED_SCHEMA, 0, (int *)0);
	sqlite3_limit(s->db, LIMIT_ATTACHED, 0);
	sqlite3_limit(s->db, LIMIT_LENGTH, max_size);
	sqlite3_busy_handler(s->db, wait_for_writer, s);
	sqlite3_progress_handler(s->db, 200, stopped, s);
	if (!writable) sqlite3_set_authorizer(s->db, authorize, 0);
	if ((rc = sqlite3_create_collation(s->db, "decimal", UTF8, 0, decimal_order))) return rc;
	if ((rc = sqlite3_create_collation(s->db, "interval", UTF8, 0, interval_order))) return rc;
	return sqlite3_create_function_v2(s->db, "pg", -1, UTF8 | DETERMINISTIC | DIRECTONLY, s, call, 0, 0, 0);
}

// weir_prepare takes exactly one statement.
int weir_prepare(session *s, const char *sql, int writable) {
	const char *rest;
	int rc = sqlite3_prepare_v2(s->db, sql, -1, &s->statement, &rest);
	if (rc) return rc;
	return !s->statement || rest[strspn(rest, " \n;")] || (!writable && !sqlite3_stmt_readonly(s->statement)) ? READONLY : OK;
}

// weir_bind binds the session's result cell.
int weir_bind(session *s, int n) {
	cell *c = &s->result;
	switch (c->kind) {
	case CELL_INTEGER: return sqlite3_bind_int64(s->statement, n, c->integer);
	case CELL_FLOAT: return sqlite3_bind_double(s->statement, n, c->real);
	case CELL_TEXT: return sqlite3_bind_text(s->statement, n, c->bytes, c->size, COPY);
	case CELL_BLOB: return sqlite3_bind_blob(s->statement, n, c->bytes, c->size, COPY);
	}
	return sqlite3_bind_null(s->statement, n);
}

int weir_step(session *s, int *columns) {
	int rc = sqlite3_step(s->statement);
	*columns = rc == ROW ? sqlite3_column_count(s->statement) : 0;
	for (int i = 0; i < *columns && i < MAX_CELLS; i++) load(&s->cells[i], sqlite3_column_value(s->statement, i));
	return rc;
}

void weir_finish(session *s) {
	sqlite3_finalize(s->statement);
	s->statement = 0;
}

const char *weir_message(session *s) { return sqlite3_errmsg(s->db); }

void weir_close(session *s) { sqlite3_close_v2(s->db); }
