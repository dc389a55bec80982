package duckdb

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"sync"

	"github.com/duckdb/duckdb-go/v2/mapping"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/internal/catalog"
	"github.com/weir/weir/internal/core"
)

// Open reads a DuckDB file, a CSV, JSON or Parquet file, or a folder of those three kinds.
// Settings may follow the path, as in "sales.csv?dates=dmy"; docs/files.md lists them.
func Open(ctx context.Context, location string) (*Engine, error) {
	path, query := Split(location)
	settings, err := parseSettings(query)
	if err != nil {
		return nil, err
	}
	if path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	if isDatabase(path) {
		return start(ctx, path, settings.Get("memory"), func(*conn) error { return nil })
	}
	f := &files{path: path, settings: settings}
	e, err := f.load(ctx)
	if err == nil {
		e.files = f
	}
	return e, err
}

// Split separates a path from the settings after it.
func Split(location string) (path, settings string) {
	if _, err := os.Stat(location); err != nil {
		if i := strings.LastIndexByte(location, '?'); i >= 0 {
			return location[:i], location[i+1:]
		}
	}
	return location, ""
}

func isDatabase(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	head := make([]byte, 12)
	_, err = io.ReadFull(file, head)
	return err == nil && string(head[8:]) == "DUCK"
}

// files are the data files behind an engine. Once one changes, all are loaded again.
type files struct {
	path     string
	settings settings

	mu      sync.Mutex
	stamp   string // the names, sizes and times of what is loaded
	catalog *catalog.Catalog
	unseen  bool // the catalog has changed since it was last asked for
}

type dataFile struct{ path, table, format string }

var fileName = regexp.MustCompile(`(?is)^([^.].*?)\.(parquet$|csv|tsv|tab|txt|json|jsonl|ndjson)(?:\.gz)?$`)

func (f *files) list() (list []dataFile, stamp string, err error) {
	info, err := os.Stat(f.path)
	if err != nil {
		return nil, "", err
	}
	paths := []string{f.path}
	if info.IsDir() {
		entries, err := os.ReadDir(f.path)
		if err != nil {
			return nil, "", err
		}
		paths = nil
		for _, entry := range entries {
			// A link could lead out of the folder, and a text file beside data is mostly notes.
			if entry.Type().IsRegular() && !strings.EqualFold(filepath.Ext(entry.Name()), ".txt") {
				paths = append(paths, filepath.Join(f.path, entry.Name()))
			}
		}
	}
	uses := map[string]int{}
	for _, path := range paths {
		m := fileName.FindStringSubmatch(filepath.Base(path))
		if info, err := os.Stat(path); m != nil && err == nil {
			list = append(list, dataFile{path, m[1], strings.ToLower(m[2])})
			stamp += fmt.Sprintln(path, info.Size(), info.ModTime().UnixNano())
			uses[strings.ToLower(m[1])]++
		}
	}
	for i, file := range list {
		if uses[strings.ToLower(file.table)] > 1 {
			list[i].table = strings.ReplaceAll(filepath.Base(file.path), ".", "_")
		}
	}
	if list == nil {
		return nil, "", fmt.Errorf("%s is not a database, a .csv, .tsv, .json, .jsonl or .parquet file, or a folder with one; save a workbook as CSV", f.path)
	}
	return list, stamp, nil
}

// load makes a new database of the files. One that cannot be read is left out with a warning, unless none can be.
func (f *files) load(ctx context.Context) (*Engine, error) {
	list, stamp, err := f.list()
	if err != nil {
		return nil, err
	}
	e, err := start(ctx, ":memory:", f.settings.Get("memory"), func(c *conn) error {
		var failures []error
		var allowed []string
		for _, file := range list {
			var err error
			if file.format == "parquet" {
				allowed = append(allowed, quote(file.path), quote(literally.Replace(file.path)))
				err = c.exec("CREATE VIEW " + name(file.table) + " AS FROM read_parquet(" + allowed[len(allowed)-1] + ", hive_partitioning = false)")
			} else {
				err = c.loadText(file, f.settings.of(file.table))
			}
			if err != nil {
				failures = append(failures, fmt.Errorf("%s: %w", filepath.Base(file.path), err))
			}
		}
		if len(failures) == len(list) || c.ctx.Err() != nil {
			return errors.Join(append(failures, c.ctx.Err())...)
		}
		for _, err := range failures {
			slog.Warn("weir: left out " + err.Error())
		}
		return c.exec("SET allowed_paths = [" + strings.Join(allowed, ", ") + "]")
	})
	if err != nil {
		return nil, err
	}
	cat, err := e.catalog(ctx)
	if err != nil {
		return nil, errors.Join(err, e.Close())
	}
	for _, t := range cat.Tables {
		t.Kind = catalog.BaseTable // the view of a Parquet file computes nothing
		for i := range t.Columns {
			t.Columns[i].Computed, t.Columns[i].Loose = false, false
		}
	}
	f.unseen = f.unseen || f.catalog != nil && !reflect.DeepEqual(f.catalog, cat)
	f.stamp, f.catalog = stamp, cat
	return e, nil
}

// literally keeps DuckDB from reading a path as a pattern.
var literally = strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]")

func name(identifier string) string { return `"` + strings.ReplaceAll(identifier, `"`, `""`) + `"` }

// refresh loads the files again if they have changed. The caller holds files.mu.
func (e *Engine) refresh() error {
	if _, stamp, _ := e.files.list(); stamp == e.files.stamp {
		return nil
	}
	fresh, err := e.files.load(e.closing) // not under one query's time limit, or a large file might never finish
	if err != nil {
		return core.Errorf(core.Unavailable, "a data file has changed, and cannot be read now").Hintf("the operator can run weir check").Because(err)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closing.Err() == nil {
		e.db, fresh.db = fresh.db, e.db
	}
	mapping.Close(&fresh.db)
	return nil
}

func (e *Engine) filesCatalog() (*catalog.Catalog, error) {
	e.files.mu.Lock()
	defer e.files.mu.Unlock()
	if err := e.refresh(); err != nil {
		return nil, err
	}
	e.files.unseen = false
	return e.files.catalog, nil
}

// checkFiles keeps a query from running on old rows, or on columns that it was not compiled for.
func (e *Engine) checkFiles() error {
	if e.files == nil {
		return nil
	}
	e.files.mu.Lock()
	defer e.files.mu.Unlock()
	if err := e.refresh(); err != nil || !e.files.unseen {
		return err
	}
	return core.Errorf(core.Unavailable, "a data file's columns have changed").Hintf("try again").Because(engine.ErrSchemaChanged)
}
