package demo

// Tenants names the tenants that shop.sql makes, from id 1 on. No role may list them all.
var Tenants = []string{"Acme Goods", "Birch & Brook", "Cedar Supply"}
