function hotLoop(rounds) {
  let sum = 0;
  for (let i = 0; i < rounds; i++) sum = (Math.imul(sum, 31) + i) | 0;
  return sum;
}

while (process.cpuUsage().user < 1e6) hotLoop(1e6);
