package sqlquery

import (
	"strings"
	"testing"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"
)

// The reader reads or refuses each of these fields, or the raw parser never sets it. If a
// newer parser adds one, the reader must do the same for it before it is added here.
func TestTheParserHasNoFieldThatTheReaderHasNotMet(t *testing.T) {
	for node, known := range map[proto.Message]string{
		&pg.SelectStmt{}:       "distinct_clause into_clause target_list from_clause where_clause group_clause group_distinct having_clause window_clause values_lists sort_clause limit_offset limit_count limit_option locking_clause with_clause op all larg rarg",
		&pg.WithClause{}:       "ctes recursive location",
		&pg.CommonTableExpr{}:  "ctename aliascolnames ctematerialized ctequery search_clause cycle_clause location cterecursive cterefcount ctecolnames ctecoltypes ctecoltypmods ctecolcollations",
		&pg.ResTarget{}:        "name indirection val location",
		&pg.SortBy{}:           "node sortby_dir sortby_nulls use_op location",
		&pg.GroupingSet{}:      "kind content location",
		&pg.WindowDef{}:        "name refname partition_clause order_clause frame_options start_offset end_offset location",
		&pg.RangeVar{}:         "catalogname schemaname relname inh relpersistence alias location",
		&pg.RangeSubselect{}:   "lateral subquery alias",
		&pg.RangeFunction{}:    "lateral ordinality is_rowsfrom functions alias coldeflist",
		&pg.JoinExpr{}:         "jointype is_natural larg rarg using_clause join_using_alias quals alias rtindex",
		&pg.Alias{}:            "aliasname colnames",
		&pg.A_Const{}:          "ival fval boolval sval bsval isnull location",
		&pg.ColumnRef{}:        "fields location",
		&pg.A_Expr{}:           "kind name lexpr rexpr location",
		&pg.BoolExpr{}:         "xpr boolop args location",
		&pg.FuncCall{}:         "funcname args agg_order agg_filter over agg_within_group agg_star agg_distinct func_variadic funcformat location",
		&pg.NamedArgExpr{}:     "xpr arg name argnumber location",
		&pg.TypeCast{}:         "arg type_name location",
		&pg.TypeName{}:         "names type_oid setof pct_type typmods typemod array_bounds location",
		&pg.CaseExpr{}:         "xpr casetype casecollid arg args defresult location",
		&pg.CaseWhen{}:         "xpr expr result location",
		&pg.SubLink{}:          "xpr sub_link_type sub_link_id testexpr oper_name subselect location",
		&pg.NullTest{}:         "xpr arg nulltesttype argisrow location",
		&pg.BooleanTest{}:      "xpr arg booltesttype location",
		&pg.CoalesceExpr{}:     "xpr coalescetype coalescecollid args location",
		&pg.MinMaxExpr{}:       "xpr minmaxtype minmaxcollid inputcollid op args location",
		&pg.GroupingFunc{}:     "xpr args refs agglevelsup location",
		&pg.SQLValueFunction{}: "xpr op type typmod location",
		&pg.A_ArrayExpr{}:      "elements location",
		&pg.RowExpr{}:          "xpr args row_typeid row_format colnames location",
		&pg.A_Indirection{}:    "arg indirection",
		&pg.A_Indices{}:        "is_slice lidx uidx",
		&pg.CollateClause{}:    "arg collname location",
	} {
		descriptor := node.ProtoReflect().Descriptor()
		var have []string
		for i := range descriptor.Fields().Len() {
			have = append(have, string(descriptor.Fields().Get(i).Name()))
		}
		if got := strings.Join(have, " "); got != known {
			t.Errorf("%s has %s", descriptor.Name(), got)
		}
	}
}
