package eval_test

import (
	"testing"

	"github.com/weir/weir/internal/eval/evaltest"
)

func TestWorkloads(t *testing.T) {
	evaltest.Replay(t, evaltest.Target{AtLeast: 1}, "defog", "pgexercises", "northwind")
}

func TestAWorkloadWithItsOwnAggregate(t *testing.T) {
	evaltest.Replay(t, evaltest.Target{AtLeast: 1, Functions: []string{"public.group_concat(text) -> text aggregate"}}, "pagila")
}

func TestTPCH(t *testing.T) { evaltest.Replay(t, evaltest.Target{AtLeast: 1}, "tpch") }

func TestTPCDS(t *testing.T) { evaltest.Replay(t, evaltest.Target{AtLeast: 1}, "tpcds") }
