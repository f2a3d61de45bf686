import { transform } from "@zabaca/croft";

export default transform({
  inputs: ["texts"],
  key: "id",
  incremental: true,
  maxFailures: 1,
  secrets: ["API_URL"],
  async each({ id }, { http, secret }) {
    return { id, ...(await http.post(`${secret("API_URL")}/label`, { id })).json() };
  },
});
