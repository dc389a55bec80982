package server

import (
	"encoding/json"
	"net/http"

	"github.com/weir/weir/internal/core"
	"github.com/weir/weir/internal/store"
)

// dashboard is the body of a PUT, and a stored format. It holds no rows and grants
// nothing: a viewer runs each tile's saved query, if it is shared with them.
type dashboard struct {
	Description string   `json:"description,omitempty"`
	Tiles       []tile   `json:"tiles"`
	Share       []string `json:"share,omitempty"`
}

type tile struct {
	Saved  string `json:"saved"`
	Owner  string `json:"owner,omitempty"`
	Title  string `json:"title,omitempty"`
	Params params `json:"params,omitempty"`
	Wide   bool   `json:"wide,omitempty"`
}

type dashboardReply struct {
	itemReply
	dashboard
}

const maxTiles = 48

func (s *Server) putDashboard(c *call) (err error) {
	var reply dashboardReply
	if err := c.read(&reply.dashboard); err != nil {
		return err
	}
	if len(reply.Tiles) > maxTiles {
		return core.Errorf(core.TooLarge, "a dashboard has at most %d tiles", maxTiles)
	}
	reply.Tiles = append([]tile{}, reply.Tiles...)
	for i, t := range reply.Tiles {
		if t.Saved == "" || !isName(t.Saved+t.Owner) {
			return core.Errorf(core.InvalidRequest, "tile %d does not name a saved query", i+1)
		}
		// The owner is fixed now, so that nobody's later query of the same name takes the tile over.
		// A tile that has one stays even if its query is gone, or the rest could not be edited.
		if t.Owner == "" {
			item, err := s.Store.Item(c.r.Context(), store.SavedQuery, c.caller, "", t.Saved)
			if err != nil {
				return err
			}
			reply.Tiles[i].Owner = item.Owner
		}
	}
	if reply.itemReply, err = s.put(c, store.Dashboard, reply.dashboard, reply.Share); err != nil {
		return err
	}
	return c.reply(http.StatusOK, reply)
}

func (s *Server) getDashboard(c *call) (err error) {
	var reply dashboardReply
	if reply.itemReply, err = s.get(c, store.Dashboard, &reply.dashboard); err != nil {
		return err
	}
	return c.reply(http.StatusOK, reply)
}

func (s *Server) listDashboards(c *call) error {
	items, err := s.Store.Items(c.r.Context(), store.Dashboard, c.caller)
	if err != nil {
		return err
	}
	replies := make([]dashboardReply, len(items))
	for i, item := range items {
		replies[i].itemReply = c.itemReply(item)
		if err := json.Unmarshal(item.Body, &replies[i].dashboard); err != nil {
			return err
		}
	}
	return c.reply(http.StatusOK, map[string]any{"dashboards": replies})
}
