package duckdb

import "github.com/weir/weir/internal/emit"

var dialect = &emit.Dialect{Name: "duckdb"}
