-- A workload for H2: storage, indexes, joins, grouping, windows, recursion and a rolled-back transaction.
CREATE TABLE customer (id INT PRIMARY KEY, name VARCHAR(40) NOT NULL UNIQUE, region INT NOT NULL);
CREATE TABLE purchase (id INT PRIMARY KEY, customer INT REFERENCES customer, price DECIMAL(10, 2), made DATE);
INSERT INTO customer SELECT x, 'customer ' || x, MOD(x, 7) FROM SYSTEM_RANGE(1, 500);
INSERT INTO purchase
    SELECT x, MOD(x * 31, 500) + 1, MOD(x * 7919, 10007) / 100.0, DATEADD(DAY, MOD(x, 365), DATE '2020-01-01')
    FROM SYSTEM_RANGE(1, 20000);
CREATE INDEX by_date ON purchase (made);

SELECT COUNT(*), SUM(id) FROM purchase;
SELECT region, COUNT(*), SUM(price), MEDIAN(price), STDDEV_POP(price)
    FROM purchase JOIN customer ON customer.id = purchase.customer GROUP BY region ORDER BY region;
SELECT name, RANK() OVER (ORDER BY SUM(price) DESC) AS place
    FROM purchase JOIN customer ON customer.id = purchase.customer GROUP BY name ORDER BY place, name LIMIT 10;
WITH RECURSIVE fibonacci (n, a, b) AS (SELECT 1, 0, 1 UNION ALL SELECT n + 1, b, a + b FROM fibonacci WHERE n < 20)
    SELECT LISTAGG(a, ' ') FROM fibonacci;

SET AUTOCOMMIT OFF;
DELETE FROM purchase WHERE made < DATE '2020-03-01';
ROLLBACK;
UPDATE purchase SET price = price * 2 WHERE customer IN (SELECT id FROM customer WHERE name LIKE '%7');
COMMIT;
SELECT JSON_OBJECT('day': made, 'total': SUM(price)) FROM purchase GROUP BY made ORDER BY made LIMIT 12;
