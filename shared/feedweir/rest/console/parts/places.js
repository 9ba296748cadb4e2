// Where the operator was in each list, by the page's address, so that going back returns there.

const places = new Map();

export const keepPlace = (address, place) => places.set(address, place);

export function takePlace(address) {
  const place = places.get(address);
  places.delete(address);
  return place;
}

// The address of the latest visit to a list such as "#/feeds", with its filters.
export function lastAddress(page) {
  return [...places.keys()].findLast((address) => address.split("?")[0] === page) ?? page;
}
