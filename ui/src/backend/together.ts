/** How long an answer waits for the others that were asked for with it. */
const LONGEST_WAIT_MS = 30;

let round: { answers: Promise<unknown>[]; over: Promise<unknown> } | undefined;

/** Hands over at one time the answers that were asked for at one time, so that the page is drawn once for all of them. */
export async function together<T>(answer: Promise<T>): Promise<T> {
  round ??= beginRound();
  round.answers.push(answer.catch(() => {}));
  await round.over;
  return answer;
}

function beginRound() {
  const answers: Promise<unknown>[] = [];
  const over = Promise.resolve().then(async () => {
    round = undefined;
    await Promise.race(answers);
    await Promise.race([Promise.all(answers), new Promise((resolve) => setTimeout(resolve, LONGEST_WAIT_MS))]);
  });
  return { answers, over };
}
