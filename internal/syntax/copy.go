package syntax

// Copy copies an expression and calls change on each node of the copy, innermost
// first. Subqueries and windows are shared, not copied.
func (e *Expr) Copy(change func(*Expr)) *Expr {
	if e == nil {
		return nil
	}
	c := *e
	c.Args = make([]*Expr, len(e.Args))
	for i, arg := range e.Args {
		c.Args[i] = arg.Copy(change)
	}
	if e.Options != nil {
		options := *e.Options
		options.Filter, options.OrderBy = options.Filter.Copy(change), nil
		for _, o := range e.Options.OrderBy {
			o.Expr = o.Expr.Copy(change)
			options.OrderBy = append(options.OrderBy, o)
		}
		c.Options = &options
	}
	change(&c)
	return &c
}
