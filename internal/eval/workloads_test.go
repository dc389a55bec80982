package eval_test

import (
	"testing"

	"github.com/weir/weir/internal/eval/evaltest"
)

func TestWorkloads(t *testing.T) {
	evaltest.Replay(t, evaltest.Target{AtLeast: 0.99}, "defog", "pgexercises", "northwind", "pagila")
}

func TestTPCH(t *testing.T) { evaltest.Replay(t, evaltest.Target{AtLeast: 1}, "tpch") }

func TestTPCDS(t *testing.T) { evaltest.Replay(t, evaltest.Target{AtLeast: 1}, "tpcds") }
