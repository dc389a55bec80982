// What Go sees of SQLite. Values cross in arrays of cells, so that a row or a call costs one crossing.
#include <stdint.h>
#include <stdlib.h>

enum { CELL_INTEGER = 1, CELL_FLOAT, CELL_TEXT, CELL_BLOB, CELL_NULL, CELL_ERROR };
enum { AGGREGATE_ADD, AGGREGATE_REMOVE, AGGREGATE_VALUE, AGGREGATE_FINAL };
enum { MAX_CELLS = 2000 };

typedef struct {
	int kind, size;
	long long integer;
	double real;
	const void *bytes;
} cell;

typedef struct {
	struct sqlite3 *db;
	struct sqlite3_stmt *statement;
	uintptr_t handle; // of the Go side
	int32_t stop;     // ends the running statement
	cell result, cells[MAX_CELLS];
} session;

int weir_open(session *s, const char *path, int writable, int max_size);
int weir_add_aggregate(session *s, const char *name, int which);
int weir_prepare(session *s, const char *sql, int writable);
int weir_bind(session *s, int n);
int weir_step(session *s, int *columns);
void weir_finish(session *s);
const char *weir_message(session *s);
void weir_close(session *s);
