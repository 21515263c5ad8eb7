-- Strings, tables, calls and arithmetic, over the words of the file that is named.
local text = assert(io.open(arg[1])):read(400000)
local counts, words = {}, {}
for word in text:gmatch("[%a_]+") do
  words[#words + 1] = word
  counts[word] = (counts[word] or 0) + 1
end
local distinct = {}
for word in pairs(counts) do distinct[#distinct + 1] = word end
table.sort(distinct, function(a, b)
  if counts[a] ~= counts[b] then return counts[a] > counts[b] end
  return a < b
end)

local function distance(a, b)
  local row = {}
  for j = 0, #b do row[j] = j end
  for i = 1, #a do
    local diagonal, letter = row[0], a:byte(i)
    row[0] = i
    for j = 1, #b do
      local cost = diagonal + (letter == b:byte(j) and 0 or 1)
      diagonal = row[j]
      row[j] = math.min(cost, diagonal + 1, row[j - 1] + 1)
    end
  end
  return row[#b]
end
local far = 0
for i = 2, math.min(#words, 6000) do far = far + distance(words[i - 1], words[i]) end

local Node = {}
Node.__index = Node
function Node:insert(key)
  local side = key < self.key and "left" or "right"
  if key == self.key then return end
  if self[side] then return self[side]:insert(key) end
  self[side] = setmetatable({key = key}, Node)
end
function Node:depth()
  return 1 + math.max(self.left and self.left:depth() or 0, self.right and self.right:depth() or 0)
end
local root, hash, mean = setmetatable({key = 1 << 15}, Node), 0, 0.0
for i = 1, #text do
  hash = (hash * 31 + text:byte(i)) & 0xffff
  mean = mean * 0.999 + hash / 1000
  if i % 32 == 0 then root:insert(hash) end
end
print(#distinct, table.concat(distinct, " ", 1, 20), far, root:depth(), ("%.3f"):format(mean))
