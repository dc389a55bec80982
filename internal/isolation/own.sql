-- Leaves only what the caller may see. This is written by hand, apart from the role, to be its oracle.
SET session_replication_role = replica;
DELETE FROM profiles WHERE id IN (SELECT id FROM customers WHERE tenant <> 'acme');
DELETE FROM items WHERE order_id IN (SELECT id FROM orders WHERE tenant <> 'acme');
DELETE FROM notes WHERE owner IN (SELECT name FROM members WHERE tenant <> 'acme');
DELETE FROM orders WHERE tenant <> 'acme';
DELETE FROM customers WHERE tenant <> 'acme';
DROP TABLE members;
ALTER TABLE customers DROP secret, ALTER code TYPE int USING code::int + 1, ALTER email TYPE text USING 'x' || substr(email, 3);
ALTER TABLE notes ALTER amount TYPE int USING amount::int;
ANALYZE;
