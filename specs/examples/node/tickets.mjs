// The code under test for tickets.pcore.
export function fare({ age }) {
  if (age < 5) return 0;
  return age < 65 ? 1200 : 700;
}

export function hold({ show, seats }) {
  if (typeof show !== "string" || show === "" || [...show].length > 60) throw new RangeError("bad show");
  if (!Number.isInteger(seats) || seats < 1 || seats > 8) throw new RangeError("bad number of seats");
  return { held: seats };
}

export class Booking {
  state = "Held";
  #inputs;
  #purecore;

  constructor(inputs, purecore) {
    this.#inputs = inputs;
    this.#purecore = purecore;
  }

  pay() {
    this.#leave("Paid");
    const { age, seats } = this.#inputs;
    this.#purecore.called("Fare");
    this.#purecore.save("booking", { seats, cents: fare({ age }) * seats });
  }

  release() {
    this.#leave("Released");
  }

  #leave(state) {
    if (this.state !== "Held") throw new RangeError(`the booking is ${this.state}`);
    this.state = state;
  }
}
