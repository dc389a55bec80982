package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weir/weir"
	"github.com/weir/weir/internal/eval"
	"github.com/weir/weir/internal/report"
)

// exam is one run of weir eval ask.
type exam struct {
	*app
	out         string
	limit       int
	firstResult bool
	firstTry    bool

	modelName string
	earlier   map[string]eval.Grade // from the file, by id
	log       *os.File
	total     int
	score     eval.Score
}

func (a *app) evalAskCommand() *cobra.Command {
	e := exam{app: a}
	cmd := &cobra.Command{
		Use:   "ask FILE...",
		Short: "Score a model on questions, by the rows that it finds",
		Long: `Score a model on questions, by the rows that it finds.

A file holds JSON lines with "question" and "sql", and perhaps "id", "db", "ordered",
"alternatives" and "instructions". With --out, each grade is saved as it comes, and
the same command goes on from where it stopped.`,
		Example: `  weir eval ask --demo --model ollama:qwen3 --out grades.jsonl questions.jsonl`,
		Args:    cobra.MinimumNArgs(1),
		RunE:    func(cmd *cobra.Command, paths []string) error { return e.run(cmd.Context(), paths) },
	}
	cmd.Flags().StringVar(&e.out, "out", "", "the `file` of grades to add to and resume from")
	cmd.Flags().IntVar(&e.limit, "limit", 0, "take only the first `N` questions")
	cmd.Flags().BoolVar(&e.firstResult, "first-result", false, "end each question at its first query that runs")
	cmd.Flags().BoolVar(&e.firstTry, "first-try", false, "end each question at its first query, whether it runs or not")
	return cmd
}

func (e *exam) run(ctx context.Context, paths []string) error {
	config, err := e.config()
	if err != nil {
		return err
	}
	cases, err := e.replayCases(config, paths)
	if err != nil {
		return err
	}
	names, ids := slices.Sorted(maps.Keys(cases)), map[string]bool{}
	for _, name := range names {
		if e.limit > 0 {
			cases[name] = cases[name][:min(len(cases[name]), e.limit-e.total)]
		}
		e.total += len(cases[name])
		for _, c := range cases[name] {
			if strings.TrimSpace(c.Question) == "" || ids[c.ID] {
				return usagef(`%s: each case needs a "question", and an id of its own`, c.ID)
			}
			ids[c.ID] = true
		}
	}
	e.modelName = strings.TrimSpace(config.Model.Provider + ":" + config.Model.Name + " " + config.Model.Mode)
	if e.firstTry {
		e.modelName += " first-try"
	} else if e.firstResult {
		e.modelName += " first-result"
	}
	if e.out != "" {
		if err := e.resume(); err != nil {
			return err
		}
		defer func() { _ = e.log.Close() }()
	}
	newAnalyst, done, err := openAnalyst(ctx, config)
	if err != nil {
		return err
	}
	defer done()
	for _, name := range names {
		if err := e.examine(ctx, *config, name, cases[name], newAnalyst); err != nil {
			return err
		}
	}
	if e.format == "json" {
		return e.printJSON(e.score)
	}
	e.printf("%s%s\n", &e.score, report.Cost(e.score.Usage))
	return nil
}

// resume reads the grades so far, and opens their file for more.
func (e *exam) resume() error {
	data, err := os.ReadFile(e.out)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return usageError{err}
	}
	e.earlier = map[string]eval.Grade{}
	for line := range bytes.Lines(data) {
		var grade eval.Grade
		switch err := json.Unmarshal(line, &grade); {
		case err != nil && bytes.HasPrefix(line, []byte(`{"id"`)), len(bytes.TrimSpace(line)) == 0: // a run was killed as it wrote
		case err != nil || grade.Mark == "":
			return usagef("%s is not a file of grades", e.out)
		case grade.Model != e.modelName:
			return usagef("%s has the grades of %q, not %q; choose another --out", e.out, grade.Model, e.modelName)
		default:
			e.earlier[grade.ID] = grade
		}
	}
	if e.log, err = os.OpenFile(e.out, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600); err != nil {
		return usageError{err}
	}
	if len(data) > 0 && !bytes.HasSuffix(data, []byte("\n")) {
		_, err = e.log.WriteString("\n")
	}
	return err
}

// examine grades one database's cases.
func (e *exam) examine(ctx context.Context, config weir.Config, name string, cases []eval.Case, newAnalyst analystMaker) error {
	if len(cases) == 0 {
		return nil
	}
	caller, err := e.caller(&config)
	if err != nil {
		return err
	}
	if config.Roles == nil { // the model then sees this database alone
		config.Databases = map[string]weir.DatabaseConfig{name: config.Databases[name]}
	}
	engines, err := e.engines(ctx, &config)
	if err != nil {
		return err
	}
	defer closeEngines(engines)
	g, err := weir.New(ctx, weir.Options{Config: config, Engines: engines})
	if err != nil {
		return err
	}
	examiner := eval.Examiner{Gateway: g, Analyst: newAnalyst(g), Caller: caller, Database: name, FirstResult: e.firstResult, FirstTry: e.firstTry}
	if config.Roles == nil {
		examiner.Direct = &eval.Replayer{Gateway: g, Reference: engines[name], Timezone: cmp.Or(config.Timezone, "UTC")}
	}
	for _, c := range cases {
		grade, resumed := e.earlier[c.ID]
		if !resumed {
			if grade, err = examiner.Examine(ctx, c); err != nil {
				return err
			}
			if grade.Model = e.modelName; e.log != nil {
				if err := json.NewEncoder(e.log).Encode(grade); err != nil {
					return err
				}
			}
		}
		if e.score.Add(grade); !resumed {
			e.notef("[%d/%d, %.0f%% so far] %s: %s %.200s\n", len(e.score.Cases), e.total, 100*e.score.Accuracy, c.ID, grade.Mark, grade.Detail)
		}
	}
	return nil
}
