// Objects, arrays, strings and arithmetic, on numbers from a fixed generator.
var seed = 1, counts = {}, list = [], total = 0;
function next() { return seed = (seed * 75 + 74) % 65537; }
for (var i = 0; i < 12000; i++) {
  var key = "k" + next() % 900;
  counts[key] = (counts[key] || 0) + 1;
  list.push({ key: key, value: next() });
}
list.slice(0, 2000).sort(function (a, b) { return a.value - b.value; });
for (var round = 0; round < 8; round++)
  for (var j = 0; j < list.length; j++) total = (total + list[j].value * counts[list[j].key]) % 1000003;
print(total);
