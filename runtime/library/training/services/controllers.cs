using Microsoft.AspNetCore.Authorization;
using Microsoft.AspNetCore.Mvc;

[ApiController, Route("api/orders")]
public class OrdersApiController(Orders orders) : ControllerBase
{
    [HttpGet]
    public IEnumerable<Order> List([FromQuery] int take = 9, [FromQuery] string customer = null) => orders.All.Take(take);

    [HttpGet("{id:int}"), ProducesResponseType(StatusCodes.Status404NotFound)]
    public async Task<ActionResult<Order>> Find(int id, CancellationToken cancellation) => await orders.Find(id) is { } order ? Ok(order) : NotFound();

    [HttpPost]
    public IActionResult Add([FromBody] Order order) => CreatedAtAction(nameof(Find), new { id = orders.Add(order) }, order);

    [HttpDelete("{id}"), AllowAnonymous]
    public Task<IActionResult> Remove(int id) => Task.FromResult<IActionResult>(NoContent());
}

public class OrdersController(Orders orders) : Controller
{
    [ResponseCache(NoStore = true)]
    public IActionResult Index() => View(orders.All);

    [Authorize]
    public IActionResult Edit() => View(new Order());

    [HttpPost, ValidateAntiForgeryToken]
    public IActionResult Edit(Order order)
    {
        if (!ModelState.IsValid) return View(order);
        TempData["Message"] = $"Added order {orders.Add(order)}";
        return RedirectToAction(nameof(Index));
    }
}
